version: 2

# `crivo build` loads each table from its inputs, through its contract.
# All are optional: a table whose inputs match no file is left as it is.
# Only the target `sample`, which has a database of its own, reads the invented files.
sources:
  - name: transfere_gov
    description: Open data from Transferegov. `crivo ted fetch --out data/transferegov` writes these files.
    tables:
      - name: programas
        meta:
          crivo:
            contract: contracts/programas.yml
            inputs: "{{ 'samples' if target.name == 'sample' else 'data' }}/transferegov/programas.*"
            optional: true
      - name: planos_acao
        meta:
          crivo:
            contract: contracts/planos_acao.yml
            inputs: "{{ 'samples' if target.name == 'sample' else 'data' }}/transferegov/planos_acao.*"
            optional: true
      - name: notas_de_credito
        meta:
          crivo:
            contract: contracts/notas_de_credito.yml
            inputs: "{{ 'samples' if target.name == 'sample' else 'data' }}/transferegov/notas_de_credito.*"
            optional: true
      - name: programacao_financeira
        meta:
          crivo:
            contract: contracts/programacao_financeira.yml
            inputs: "{{ 'samples' if target.name == 'sample' else 'data' }}/transferegov/programacao_financeira.*"
            optional: true

  - name: siafi
    description: Reports exported from Tesouro Gerencial, zipped or not. A table holds all the files of its folder.
    tables:
      - name: ne_tesouro
        meta:
          crivo:
            contract: contracts/ne_tesouro.yml
            inputs: "{{ 'samples' if target.name == 'sample' else 'data' }}/ne_tesouro/*"
            optional: true
      - name: nc_tesouro_pre_2026
        meta:
          crivo:
            contract: contracts/nc_tesouro_pre_2026.yml
            inputs: "{{ 'samples' if target.name == 'sample' else 'data' }}/nc_tesouro_pre_2026/*"
            optional: true
      - name: nc_tesouro_pos__2026
        meta:
          crivo:
            contract: contracts/nc_tesouro_pos__2026.yml
            inputs: "{{ 'samples' if target.name == 'sample' else 'data' }}/nc_tesouro_pos__2026/*"
            optional: true
      - name: pf_tesouro
        meta:
          crivo:
            contract: contracts/pf_tesouro.yml
            inputs: "{{ 'samples' if target.name == 'sample' else 'data' }}/pf_tesouro/*"
            optional: true
      - name: nc_tesouro_ate_2025
        description: Credit notes up to 2025 in the ledger layout, in a warehouse that another loader fills.
      - name: nc_tesouro_desde_2026
        description: Credit notes from 2026 on, in a warehouse that another loader fills.
