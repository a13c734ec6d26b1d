-- What linking needs of the credit notes that Transferegov lists under each plan.
{{ config(materialized='ephemeral') }}

{{ read_raw(source('transfere_gov', 'notas_de_credito'), {
    'id_plano_acao': 'integer',
    'tx_numero_nota': 'text',
    'cd_ug_emitente_nota': 'text',
    'cd_ug_favorecida_nota': 'text',
}, optional=true) }}
