{{ config(tags=['extended']) }}

{{ differences(
    commitment_totals(ref('empenhos_por_plano_acao') ~ ' where motivo is null'),
    commitment_totals(ref('ted_empenhos_plano_acao')),
) }}
