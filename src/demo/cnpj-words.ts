import { seededRandom } from "./transactions.js";

/** The invented names and codes of invented months. */

const SYLLABLES: string[] = [..."BCDFGJLMNPRSTVXZ", "BR", "TR", "CH", "GU"].flatMap((start) =>
  ["A", "E", "I", "O", "U", "AN", "ER", "OS"].map((end) => start + end),
);

function invent(count: number, seed: number): string[] {
  const random = seededRandom(seed);
  const syllable = (): string => SYLLABLES[Math.floor(random() * SYLLABLES.length)] as string;
  return Array.from({ length: count }, () =>
    Array.from({ length: 2 + Math.floor(random() * 1.8) }, syllable).join(""),
  );
}

function codes(count: number, width: number, codeAt: (index: number) => number): string[] {
  return Array.from({ length: count }, (_, index) => String(codeAt(index)).padStart(width, "0"));
}

export const NAMES: string[] = invent(4000, 1);
export const WORDS: string[] = invent(20_000, 2);
export const MAILBOXES: string[] = WORDS.map((word) => word.toLowerCase());
export const DOMAINS: string[] = invent(500, 3).map((word) => `@${word.toLowerCase()}.example`);
export const UFS: string[] =
  "SP MG RJ RS PR BA SC GO PE CE ES PA MT DF MS MA PB RN AM AL PI RO SE TO AC AP RR".split(" ");

/** Each lookup's codes. As in the source, motivo 32, qualification 36 and country 367 are in use but not listed. */
export const CODES = {
  cnaes: [...codes(1358, 7, (index) => 111_301 + ((index * 613) % 1358) * 7200), "8888888"],
  motivos: codes(64, 2, (index) => index).filter((code) => code !== "32"),
  municipios: [...codes(5571, 4, (index) => 1 + index), "9707"],
  naturezas_juridicas: [
    "2135",
    "2062",
    "3999",
    ...codes(87, 4, (index) => 1015 + 47 * index),
    "8885",
    "0000",
  ],
  paises: codes(255, 3, (index) => 3 * index),
  qualificacoes_socios: codes(69, 2, (index) => (49 + 25 * index) % 69).filter((code) => code !== "36"),
} satisfies Record<string, string[]>;
