-- What opened, closed, or changed status, address or partners since the last month.
-- One row per change. It needs a month that was loaded over another with --keep-previous.

begin;

drop table if exists mudancas;
create table mudancas as
with agora as (
  select cnpj_basico, cnpj_ordem, cnpj_dv, situacao_cadastral as situacao,
    concat_ws(', ', tipo_logradouro, logradouro, numero, complemento, bairro, cep, municipio, nome_cidade_exterior, uf)
      as endereco
  from estabelecimentos
),
antes as (
  select cnpj_basico, cnpj_ordem, cnpj_dv, situacao_cadastral as situacao,
    concat_ws(', ', tipo_logradouro, logradouro, numero, complemento, bairro, cep, municipio, nome_cidade_exterior, uf)
      as endereco
  from previous.estabelecimentos
),
alterados as (
  select cnpj_basico, cnpj_basico || cnpj_ordem || cnpj_dv as cnpj,
    antes.endereco is null as entrou, agora.endereco is null as saiu, -- concat_ws never gives null
    antes.situacao as situacao_antes, agora.situacao as situacao_agora,
    antes.endereco as endereco_antes, agora.endereco as endereco_agora
  from agora
  full join antes using (cnpj_basico, cnpj_ordem, cnpj_dv)
  where agora.situacao is distinct from antes.situacao or agora.endereco is distinct from antes.endereco
),
-- A person's document is masked, so a partner is told by name and document together.
socios_alterados as (
  select cnpj_basico, nome_socio, cnpj_cpf_do_socio, max(mes) = 1 as entrou
  from (
    select cnpj_basico, nome_socio, cnpj_cpf_do_socio, 0 as mes from previous.socios
    union all
    select cnpj_basico, nome_socio, cnpj_cpf_do_socio, 1 from socios
  ) as ambos
  group by cnpj_basico, nome_socio, cnpj_cpf_do_socio
  having min(mes) = max(mes)
)
select cnpj_basico, cnpj, 'abertura' as mudanca, situacao_antes as antes, situacao_agora as depois
from alterados where entrou
union all
select cnpj_basico, cnpj, 'baixa', situacao_antes, situacao_agora
from alterados where situacao_agora = '08' and situacao_antes is distinct from '08'
union all
select cnpj_basico, cnpj, 'situacao', situacao_antes, situacao_agora
from alterados
where not entrou and not saiu and situacao_agora is distinct from situacao_antes and situacao_agora is distinct from '08'
union all
select cnpj_basico, cnpj, 'endereco', endereco_antes, endereco_agora
from alterados where endereco_antes <> endereco_agora
union all
select cnpj_basico, cnpj, 'removido', situacao_antes, null
from alterados where saiu
union all
select cnpj_basico, null, 'entrada_socio', null, concat_ws(', ', nome_socio, cnpj_cpf_do_socio)
from socios_alterados where entrou
union all
select cnpj_basico, null, 'saida_socio', concat_ws(', ', nome_socio, cnpj_cpf_do_socio), null
from socios_alterados where not entrou;

commit;
