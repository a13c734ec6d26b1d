{#- Stacks the raw tables of one kind of report, each row with its table's name. Any of them may be missing. -#}
{% macro read_reports(relations, columns) -%}
    {%- for relation in relations %}
    select *, '{{ relation.identifier }}' as tabela
    from ({{ read_raw(relation, columns, optional=true, is_report=true) }}) as raw
    {{ 'union all' if not loop.last }}
    {%- endfor -%}
{%- endmacro %}

{#- Whether a row is from the sent or the received report, if its column or its file's name says. -#}
{% macro report_kind() -%}
    case
        when lower(coalesce(relatorio, arquivo)) like '%recebid%' then 'recebidas'
        when lower(coalesce(relatorio, arquivo)) like '%enviad%' then 'enviadas'
    end
{%- endmacro %}

{#- A raw table that names no file or report may hold the sent and the received one together. -#}
{% macro may_mix_reports() -%}
    (origem not like '% %')
{%- endmacro %}

{#- In the crossed layout, the columns that come from the note's line, and those that come from the ledger entry. -#}
{% macro line_columns() -%}
    nc_transferencia, nc_evento, nc_fonte_recursos, nc_ug_responsavel, nc_natureza_despesa, nc_plano_interno, valor_celula
{%- endmacro %}

{% macro entry_columns() -%}
    programa_governo, acao_governo, ptres, favorecido_doc, movimento_liquido_moeda_origem
{%- endmacro %}

{#- Fails the model that would sum a note whose repeats cannot be undone, and warns when there is no note at all. -#}
{% macro check_credit_notes(copies) -%}
    {%- if execute and flags.WHICH in ('build', 'run') -%}
        {%- set uncertain = 'contada and repeticoes is null' -%}
        {%- set notes, crossed, example, mixed = run_query('select count(*) as notes'
            ~ ', count(*) filter (where ' ~ uncertain ~ ' and cruzada) as crossed'
            ~ ', min(nc) filter (where ' ~ uncertain ~ ' and cruzada) as example'
            ~ ', min(nc) filter (where ' ~ uncertain ~ ' and ' ~ may_mix_reports() ~ ') as mixed from ' ~ copies).rows[0] | list -%}
        {%- set problems = [] -%}
        {%- if crossed > 0 -%}
            {%- do problems.append('The report up to 2025 repeats each line of a credit note for each of its ledger entries, '
                ~ 'and this cannot be undone for certain in ' ~ crossed ~ ' note(s), such as ' ~ example ~ '. '
                ~ 'Export the ledger layout instead: keep "NC", "NC - Transferência" and "Movim. Líquido - Moeda Origem", '
                ~ 'and leave out "NC - Valor Linha", "NC - Evento" and the other "NC - " attributes.') -%}
        {%- endif -%}
        {%- if mixed -%}
            {%- do problems.append('The raw table does not say which report the rows of ' ~ mixed ~ ' are from, '
                ~ 'and a note that is in both would count twice. Save the reports in data/nc_tesouro_pre_2026 or data/nc_tesouro_pos__2026 '
                ~ 'and build again, or give the table a column relatorio, with enviadas or recebidas.') -%}
        {%- endif -%}
        {%- if problems -%}
            {%- do exceptions.raise_compiler_error(problems | join(' ')
                ~ ' In ' ~ copies.schema ~ '.' ~ copies.identifier ~ ', these notes have no repeticoes.') -%}
        {%- elif notes == 0 -%}
            {%- do exceptions.warn('There are no credit notes, so orcamento_recebido and orcamento_devolvido are NULL for every plan. '
                ~ 'Save their reports in data/nc_tesouro_pre_2026 and data/nc_tesouro_pos__2026.') -%}
        {%- endif -%}
    {%- endif -%}
{%- endmacro %}
