/** Normalizes a name for comparison: no letter case, accents or extra spaces. */
export function fold(name: string): string {
  return name.normalize("NFD").replace(/\p{M}/gu, "").replace(/\s+/g, " ").trim().toLowerCase();
}

/** Groups digits without `Intl`, whose first use costs more than a small load. */
export function grouped(count: number): string {
  return String(count).replace(/\B(?=(\d{3})+$)/g, ",");
}

export function plural(count: number, noun: string): string {
  return `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** The dots are ASCII, since the text may be stored in a database whose encoding has no "…". */
export function shorten(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length - 3)}...` : text;
}

/** Names in quotes, cut short when there are many. */
export function quotedList(names: readonly string[], limit = 8): string {
  const shown = names.slice(0, limit).map((name) => JSON.stringify(shorten(name, 60)));
  return shown.join(", ") + (names.length > limit ? ` and ${names.length - limit} more` : "");
}

/** An address that is safe to show or store: no password, and no query string, which may hold a token. */
export function withoutSecrets(address: string): string {
  return address
    .replace(/^([a-z][\w+.-]*:\/\/[^:/]*?):.*@/is, "$1@")
    .replace(/^([a-z][\w+.-]*:\/\/[^?]*)\?.*/is, "$1");
}

/** A regular expression that matches just this text. */
export function literalPattern(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}
