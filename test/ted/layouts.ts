import { type Commitment, type Note, sum } from "./ledger.js";

export type Row = Record<string, string>;

const reais = (cents: number) => {
  const text = (Math.abs(cents) / 100).toLocaleString("pt-BR", { minimumFractionDigits: 2 });
  return cents < 0 ? `(${text})` : text;
};

const EVENTS = { decentralisation: "300300", annulment: "300302", return: "300301" };
const TYPES = { decentralisation: "", annulment: "ANULACAO DE ", return: "DEVOLUCAO DE " };
const identity = ({ number, plan }: Note) => ({ nc: number, nc_transferencia: plan?.transfer ?? "'-8" });

export const entryRows = (note: Note): Row[] =>
  note.entries.map((cents, index) => ({
    ...identity(note),
    ptres: `09900${index}`,
    movimento_liquido_moeda_origem: reais(note.kind === "decentralisation" ? cents : -cents),
  }));

export const crossedRows = (note: Note): Row[] =>
  note.lines.flatMap((cents) =>
    entryRows(note).map((entry) => ({
      ...entry,
      nc_evento: EVENTS[note.kind],
      nc_valor_linha: reais(cents),
    })),
  );

export const cellRows = (note: Note, sides = ["ORIGEM", "DESTINO"]): Row[] =>
  sides.flatMap((dc) =>
    note.lines.map((cents) => ({
      ...identity(note),
      ...{ dc, emissao_dia: "15/01/2026", ptres: "099001", valor_celula: reais(cents) },
      tipo_nc: `${TYPES[note.kind]}DESCENTRALIZACAO DE CREDITO`,
    })),
  );

export function movementRows({
  number,
  year,
  description,
  committed,
  annulled,
  paid,
  carried,
}: Commitment): Row[] {
  const movement = (month: string, cents: number, ...measures: string[]) =>
    cents === 0
      ? []
      : {
          ...{ emissao_mes: month, ne_ccor: number, ne_ccor_ano_emissao: `${year}` },
          ...{ ne_ccor_descricao: description, ne_info_complementar: "'-8", ptres: "099001" },
          ...Object.fromEntries(measures.map((measure) => [measure, reais(cents)])),
        };
  return [
    movement(`FEV/${year}`, committed, "despesas_empenhadas"),
    movement(`MAI/${year}`, paid, "despesas_liquidadas", "despesas_pagas"),
    movement(`013/${year}`, -annulled, "despesas_empenhadas"),
    ...carried.flatMap((later) => [
      movement(`000/${later.year}`, later.balance, "restos_a_pagar_inscritos"),
      movement(`MAR/${later.year}`, later.paid, "restos_a_pagar_pagos"),
    ]),
  ].flat();
}

export const APPROPRIATION: Row = {
  ...{ emissao_mes: "JAN/2026", emissao_dia: "'-9", ne_ccor: "'-9", ne_ccor_ano_emissao: "'-9" },
  ...{ dotacao: "9.000,00", despesas_empenhadas: "9.000,00" },
};

export const noteSubtotal = (note: Note): Row => ({
  nc: note.number,
  nc_transferencia: "Total",
  movimento_liquido_moeda_origem: reais(sum(note.lines)),
  valor_celula: reais(2 * sum(note.lines)),
});

export const commitmentSubtotal = ({ number, year, committed }: Commitment): Row => ({
  ...{ emissao_mes: `FEV/${year}`, ne_ccor: number, ne_ccor_ano_emissao: `${year}`, ptres: "Total" },
  despesas_empenhadas: reais(committed),
});

/** A header's labels, each with the field that fills it after "=". A label that spans fields is blank over the rest. */
const AMOUNTS =
  "29=despesas_empenhadas|31=despesas_liquidadas|34=despesas_pagas|50=restos_a_pagar_inscritos|52=restos_a_pagar_pagos";
const TEXTS =
  "NE - Núm. Processo|NE - Informação Complementar=ne_info_complementar|NE CCor - Descrição=ne_ccor_descricao|Doc - Observação";
export const HEADERS = {
  crossed: `Programa Governo||Ação Governo||NC=nc|NC - Transferência=nc_transferencia|NC - Fonte Recursos||PTRES=ptres|NC - Evento=nc_evento||NC - UG Responsável||NC - Natureza Despesa||NC - Plano Interno|||Favorecido Doc.||Favorecido - Município||NC - Valor Linha=nc_valor_linha|Movim. Líquido - Moeda Origem=movimento_liquido_moeda_origem`,
  entries: `Programa Governo||Ação Governo||NC=nc|NC - Transferência=nc_transferencia|Fonte Recursos||PTRES=ptres|UG Responsável||Natureza Despesa||PI||Favorecido Doc.||Favorecido - Município||Movim. Líquido - Moeda Origem=movimento_liquido_moeda_origem`,
  cells28: `Emissão - Dia=emissao_dia|NC=nc|Emitente - UG||PTRES=ptres|NC Célula - Fonte||NC Célula - Grupo Despesa||NC Célula - Plano Interno||NC - Descrição|NC Célula - UG Responsável||NC - Operação (Tipo)=tipo_nc|NC Item - Detalhamento|Favorecido Doc.||RO|NC - Transferência=nc_transferencia|D/C=dc|NC Item - Total|NC - Total Lista|NC Célula - Valor=valor_celula|Esfera Orçamentária||Emissão - Ano|Emissão - Mês`,
  cells20: `NC - Dia Emissão=emissao_dia|NC=nc|Emitente - UG||NC Célula - PTRES=ptres|NC Célula - Fonte Recurso Det.||NC Célula - Natureza Despesa||NC Célula - Plano Interno||NC - Descrição|NC Célula - UG Responsável||NC - Operação (Tipo)=tipo_nc|Favorecido Doc.||NC - Transferência=nc_transferencia|NC Célula - Tipo=dc|NC Célula - Valor=valor_celula`,
  movements24: `Programa Governo||Ação Governo||Emissão - Mês=emissao_mes|Emissão - Dia=emissao_dia|NE CCor=ne_ccor|${TEXTS}|Natureza Despesa||NE CCor - Favorecido||NE CCor - Ano Emissão=ne_ccor_ano_emissao|PTRES=ptres|Item Informação||${AMOUNTS}`,
  movements38: `Programa Governo Código|Programa Governo Nome|Ação Governo Código|Ação Governo Nome|Emissão - Mês=emissao_mes|Emissão - Dia=emissao_dia|NE CCor Número=ne_ccor|UG Responsável Código|UG Responsável Nome|${TEXTS}|Natureza Despesa Código|Natureza Despesa Nome|NE CCor - Favorecido Código|NE CCor - Favorecido Nome|NE CCor - Ano Emissão=ne_ccor_ano_emissao|PTRES Código=ptres|Fonte Recursos Detalhada Código|Fonte Recursos Detalhada Nome|${["UO", "Função", "Subfunção", "Programa", "Ação", "PO"].map((part) => `Plano Orçamentário Código ${part}`).join("|")}|Plano Orçamentário Nome|Resultado EOF Código=resultado|Resultado EOF Nome|Grupo Despesa Código Grupo|Item Informação Código|13=dotacao|${AMOUNTS}`,
};

/** A report as Tesouro Gerencial exports it, under a title. */
export function report(header: string, rows: Row[], delimiter = ",") {
  const fields = header.split("|").map((field) => field.split("="));
  const lines = [
    fields.map(([label]) => label),
    ...rows.map((row) => fields.map(([, name]) => row[name] ?? "")),
  ];
  return `\ufeffRelatório\n\n${lines.map((cells) => cells.map((cell) => `"${cell}"`).join(delimiter)).join("\n")}\n`;
}
