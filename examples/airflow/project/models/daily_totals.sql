select dq_batch as day, currency, sum(amount) as total
from {{ source('silver', 'transactions') }}
group by dq_batch, currency
