{{ config(tags=['extended']) }}

{{ differences(commitment_totals(ref('empenhos_tesouro_ted')), commitment_totals(ref('empenhos_por_plano_acao'))) }}
