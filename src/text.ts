/** The form in which typed names are compared: no letter case, accents or surplus spaces. */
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

export function shorten(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length - 1)}…` : text;
}

/** Names in quotes, cut short when there are many. */
export function quotedList(names: readonly string[], most = 8): string {
  const shown = names.slice(0, most).map((name) => JSON.stringify(shorten(name, 60)));
  return shown.join(", ") + (names.length > most ? ` and ${names.length - most} more` : "");
}

/** An address as it may be shown or stored: no password, and no query, where tokens travel. */
export function withoutSecrets(address: string): string {
  return address
    .replace(/^([a-z][\w+.-]*:\/\/[^:/]*?):.*@/is, "$1@")
    .replace(/^([a-z][\w+.-]*:\/\/[^?]*)\?.*/is, "$1");
}
