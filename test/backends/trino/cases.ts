import type { ContractInput } from "../../../src/index.js";

type Column = ContractInput["columns"][string];

/** A column, the cells that it must publish with their values, and the cells that it must quarantine. */
export type Case = [column: Column, good: Record<string, unknown>, bad: string[]];

const same = (...cells: string[]) => Object.fromEntries(cells.map((cell) => [cell, cell]));

/** Enough amounts to prove a decimal mark, against the bad cells that use the other one. */
const proofs = (mark: string, fraction: string) =>
  Object.fromEntries(Array.from({ length: 20 }, (_, whole) => [`${whole}${mark}25`, `${whole}.${fraction}`]));

export const TYPES: Record<string, Case> = {
  whole: [
    { type: "integer" },
    {
      ...{ "0": 0, "007": 7, " 12 ": 12, "+5": 5, "-0": 0, "(3)": -3, "1,234,567": 1234567, "2.00": 2 },
      ...same("9223372036854775807", "-9223372036854775808", "9007199254740993"),
    },
    ["1.5", "1e3", "0x1F", "١٢", "9223372036854775808", "1_000", "-", "12\n", "1d", ".0"],
  ],
  money: [
    { type: "decimal(9,2)" },
    {
      ...proofs(".", "25"),
      "1.5": "1.50",
      ".5": "0.50",
      "-0.01": "-0.01",
      "1.500": "1.50",
      " 1.5 ": "1.50",
      "(1,234.56)": "-1234.56",
      "9999999.99": "9999999.99",
    },
    ["1.005", "10000000", "1e2", "NaN", "1,5", "--1", ".", "1."],
  ],
  comma: [
    { type: "decimal(38,4)" },
    {
      ...proofs(",", "2500"),
      "1,5": "1.5000",
      "1.234,56": "1234.5600",
      "(0,0001)": "-0.0001",
      "1\u00a0234,5": "1234.5000",
      "1.234": "1234.0000",
    },
    ["1.5", "0,00001"],
  ],
  ratio: [
    { type: "float" },
    {
      "1.5": 1.5,
      "0.1": 0.1,
      "1e3": 1000,
      "-2.5E-3": -0.0025,
      "1,234.5": 1234.5,
      "1.7976931348623157e308": Number.MAX_VALUE,
    },
    ["1.5d", "inf", "Infinity", "NaN", "1e999", "0x1p3"],
  ],
  flag: [
    { type: "boolean" },
    { true: true, FALSE: false, " yes ": true, NÃO: false, "0": false, "\u00a0s": true },
    ["2", "maybe", "\ttrue"],
  ],
  clock: [
    { type: "time", date_format: "%Hh%M", min: "01:00" },
    { ...same("08:30:00", "23:59:59.999999"), "8:30 PM": "20:30:00", "8h05": "08:05:00" },
    ["24:00:00", "00:30", "08:61:00"],
  ],
  day: [
    { type: "date" },
    {
      ...same("2024-02-29", "0001-01-01", "1582-10-10", "9999-12-31"),
      "2026-1-2": "2026-01-02",
      " 2026-01-02 ": "2026-01-02",
      "2026-01-02T00:00:00": "2026-01-02",
    },
    [
      "2026-02-29",
      "0000-01-01",
      "20261-1-02",
      "2026-01-02 03:04:05",
      "2026-13-01",
      "\t2026-01-02",
      "infinity",
    ],
  ],
  local_day: [
    { type: "date", date_format: ["%d/%m/%Y", "%Y%m%d", "%d-%b-%y", "%d de %B de %Y"] },
    {
      "31/01/2026": "2026-01-31",
      "1/2/2026": "2026-02-01",
      "20260102": "2026-01-02",
      "05-Fev-69": "1969-02-05",
      "05-DEC-68": "2068-12-05",
      "2 de março de 2026": "2026-03-02",
    },
    ["31/04/2026", "2024011", "00000000", "01/01/0000", "05-xyz-26", "2 de mar de 2026"],
  ],
  moment: [
    { type: "timestamp" },
    {
      ...same("2026-01-02 03:04:05", "2026-01-02 03:04:05.123456", "1900-01-01 00:00:00"),
      "2026-01-02T03:04": "2026-01-02 03:04:00",
      "2026-01-02": "2026-01-02 00:00:00",
      "2026-01-02 3:04:05.1234560": "2026-01-02 03:04:05.123456",
    },
    ["2026-01-02 03:04:05Z", "2026-01-02 24:00:00", "2026-01-02 03:04:60", "2026-01-02 03:04:05.1234567"],
  ],
  local_moment: [
    { type: "timestamp", date_format: ["%d/%m/%Y %H:%M:%S.%f", "%m/%d/%Y %I:%M %p"] },
    {
      "02/01/2026 03:04:05.000012": "2026-01-02 03:04:05.000012",
      "02/01/2026 03:04:05.5": "2026-01-02 03:04:05.5",
      "01/02/2026 12:30 am": "2026-01-02 00:30:00",
      "01/02/2026 1:30 Pm": "2026-01-02 13:30:00",
    },
    ["01/02/2026 13:30 PM"],
  ],
  instant: [
    { type: "timestamptz" },
    {
      "2026-01-02T03:04:05.123456Z": "2026-01-02 03:04:05.123456+00",
      "2026-01-02 03:04:05-03": "2026-01-02 06:04:05+00",
      "2026-01-02 03:04:05+0530": "2026-01-01 21:34:05+00",
      "2026-01-02 03:04:05+14:00": "2026-01-01 13:04:05+00",
      "2026-01-02 03:04:05 -03:00": "2026-01-02 06:04:05+00",
      "2026-01-02T03:04Z": "2026-01-02 03:04:00+00",
    },
    ["2026-01-02 03:04:05", "2026-02-30 03:04:05Z"],
  ],
  zoned: [
    {
      type: "timestamptz",
      timezone: "America/Sao_Paulo",
      date_format: ["%Y-%m-%d", "%d/%m/%Y %H:%M%z"],
      min: "2018-01-01",
    },
    // The first bad one is a time that the clocks skipped; the last, one that they showed twice.
    {
      "2026-01-02 03:04:05.000001": "2026-01-02 06:04:05.000001+00",
      "2018-02-17 22:30:00": "2018-02-18 00:30:00+00",
      "2018-01-01": "2018-01-01 02:00:00+00",
      "02/01/2026 03:04-05:00": "2026-01-02 08:04:00+00",
    },
    ["2018-11-04 00:30:00", "2017-12-31 23:59:59", "2018-02-17 23:30:00"],
  ],
  words: [
    { type: "text" },
    same(" a ", "it's", 'say "hi"', "C:\\temp", "a\nb", "😀 ção", "007", "a;b -- c"),
    ["a\0b"],
  ],
};

export const FIXES: Record<string, Case> = {
  amount: [
    { type: "decimal(9,5)", strip: "*", map: { free: 0.5 }, default: 0, currency: "R$", round: "half_up" },
    {
      "-R$ 1.5*": "-1.50000",
      free: "0.50000",
      "5e-05": "0.00005",
      "2.000005": "2.00001",
      "6e-06": "0.00001",
    },
    ["US$ 1.5"],
  ],
  cents: [{ type: "decimal(9,2)", implied_decimals: 2 }, { "001250": "12.50", "5-": "-0.05" }, ["12.50"]],
  debit: [
    {
      type: "integer",
      parse: "case when debit like '% D' then -cast(replace(debit, ' D', '') as integer) end",
    },
    { "15 D": -15 },
    ["x D", "15"],
  ],
  instant: [
    { type: "timestamptz", date_format: "epoch_ms", round: "half_up" },
    { "1769855400123.4565": "2026-01-31 10:30:00.123457+00", "-1500": "1969-12-31 23:59:58.5+00" },
    ["soon"],
  ],
};

export const RULES: Record<string, Case> = {
  trimmed: [
    { type: "text", trim: true, null_values: ["N/A", 0] },
    { " \ta b\u00a0\n": "a b", " N/A": null, "0": null, "  ": null, "\va": "\va" },
    [],
  ],
  upper: [{ type: "text", case: "upper" }, { são: "SÃO" }, []],
  lower: [{ type: "text", case: "lower" }, { AÇÃO: "ação" }, []],
  padded: [{ type: "text", pad: 5 }, { "12": "00012", "123456": "123456", a1: "a1", "١": "١" }, []],
  open: [{ type: "decimal(9,2)", gt: 0, lt: 10.5 }, same("0.01", "10.49"), ["0.00", "10.50", "x"]],
  closed: [{ type: "float", min: -1, max: 0.1 }, { "-1": -1, "0.1": 0.1 }, ["-1.0000001", "0.10000001"]],
  period: [
    { type: "date", min: "2026-01-01", max: "2026-12-31" },
    same("2026-01-01", "2026-12-31"),
    ["2025-12-31", "2027-01-01"],
  ],
  listed: [{ type: "text", in: ["BRL", "it's"] }, same("BRL", "it's"), ["brl", "BRL ", 'q"\\\n\u0001😀']],
  long_list: [{ type: "integer", in: [1, 2, 3, 4, 5, 6, 7, 8, 9], not_in: [9] }, { "08": 8 }, ["9", "10"]],
  coded: [
    { type: "text", pattern: String.raw`^[A-Z]{3}-\d{2}$` },
    same("ABC-12"),
    ["ABC-12\n", "xABC-12", "ABC-١٢", "abc-12"],
  ],
  classes: [
    { type: "text", pattern: String.raw`(?P<n>[[:alpha:]]+)\s\pL|[[&\w]+|1\..` },
    same("ab é", "[&_", "1. "),
    ["é é", "ab\vé", "1.\n", "é"],
  ],
  sized: [{ type: "text", min_length: 2, max_length: 3 }, same("😀😀😀", "çã"), ["😀", "abcd"]],
  email: [{ type: "text", is: "email" }, same("joão@example.com"), ["a@b", "a b@example.com"]],
  uuid: [
    { type: "text", is: "uuid" },
    same("123e4567-E89B-12d3-a456-426614174000"),
    ["123e4567e89b12d3a456426614174000"],
  ],
  url: [{ type: "text", is: "url" }, same("https://example.com/a?b#c"), ["example.com", "https://a b"]],
  cpf: [
    { type: "text", is: "cpf" },
    same("123.456.789-09", "12345678909"),
    ["12345678900", "11111111111", "1"],
  ],
  cnpj: [
    { type: "text", is: "cnpj" },
    same("11.222.333/0001-81", "12ABC34501DE35"),
    ["11222333000182", "00000000000000"],
  ],
  cep: [{ type: "text", is: "cep" }, same("01310-100"), ["1310100"]],
  uf: [{ type: "text", is: "uf" }, same("SP"), ["XX", "SPX"]],
  even: [{ type: "text", sql: "cast(even as integer) % 2 = 0" }, same("2"), ["3", "throws"]],
  warned: [{ type: "integer", max: { value: 1, on_fail: "warn" } }, { "2": 2 }, []],
  cleared: [
    { type: { value: "integer", on_fail: "nullify" }, max: { value: 1, on_fail: "nullify" } },
    { "1": 1, "2": null, x: null },
    [],
  ],
  single: [{ type: "text", unique: true }, same("a", "A"), ["b", "b"]],
  scored: [{ type: "integer", zscore: 1.5, min: 0 }, { "1": 1, "01": 1, "001": 1 }, ["5", "-900"]],
  robust: [{ type: "float", mad: 3 }, { "1.0": 1, "2.0": 2, "3.0": 3, "4.0": 4, "5.0": 5 }, ["100.0"]],
};
