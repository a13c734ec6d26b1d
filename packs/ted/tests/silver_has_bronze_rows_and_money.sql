{{ config(tags=['extended']) }}

{{ differences(
    commitment_totals(ref('empenhos_tesouro_ted'), inscribed='restos_a_pagar_inscritos'),
    commitment_totals(ref('empenhos_por_plano_acao')),
) }}
