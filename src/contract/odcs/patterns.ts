/** Lookaround and backreferences, after an even number of backslashes. */
const BEYOND_RE2 = /(?<!\\)(\\\\)*(\(\?<?[=!]|\\[1-9k])/;

export const BEYOND_RE2_REASON = "its pattern has a lookaround or a backreference, which RE2 lacks";

/** The standard's patterns match anywhere in a value, and a contract's match all of it. Nothing, if RE2 cannot. */
export function wholeValuePattern(given: string): string | undefined {
  if (BEYOND_RE2.test(given)) return undefined;
  const pattern = given.replace(/\\(?:u([\da-fA-F]{4})|.)/g, (escaped, code) =>
    code ? `\\x{${code}}` : escaped,
  );
  const isAnchored = /^\^[^|]*(?<!\\)\$$/.test(pattern);
  return isAnchored ? pattern : `(?s:.*)(?:${pattern})(?s:.*)`;
}

/** The standard itself writes `YYYY-MM-DD` for `yyyy-MM-dd`, so the capitals mean the same. */
const DIRECTIVES: [RegExp, string][] = [
  [/^[yYu]{4}$/, "%Y"],
  [/^[yYu]{2}$/, "%y"],
  [/^MM?$/, "%m"],
  [/^MMM$/, "%b"],
  [/^MMMM$/, "%B"],
  [/^[dD]{1,2}$/, "%d"],
  [/^HH?$/, "%H"],
  [/^hh?$/, "%I"],
  [/^mm?$/, "%M"],
  [/^ss?$/, "%S"],
  [/^S{1,6}$/, "%f"],
  [/^a$/, "%p"],
  [/^[ZXx]{1,3}$/, "%z"],
  [/^T$/, "T"],
];

/** A JDK date pattern as a `date_format`. Nothing, if it has a part that a `date_format` lacks. */
export function dateFormat(pattern: string, required: RegExp = /%[Yy]/): string | undefined {
  const parts = (pattern.match(/'[^']*'|([A-Za-z])\1*|./g) ?? []).map((part) => {
    if (/^[A-Za-z]/.test(part)) return DIRECTIVES.find(([letters]) => letters.test(part))?.[1];
    return /[%[\]]/.test(part) ? undefined : part.replace(/^'(.+)'$|^'(')$/, "$1$2");
  });
  const format = parts.join("");
  return parts.includes(undefined) || !required.test(format) ? undefined : format;
}
