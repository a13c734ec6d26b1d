/** Gathers a string's text from its `t` elements, without the pronunciation that Japanese Excel stores beside it. */
export class RichText {
  private gathered = "";
  private isInText = false;
  private isPhonetic = false;

  open(name: string): void {
    if (name === "t") this.isInText = !this.isPhonetic;
    else if (name === "rPh") this.isPhonetic = true;
  }

  add(text: string): void {
    if (this.isInText) this.gathered += text;
  }

  close(name: string): void {
    if (name === "t") this.isInText = false;
    else if (name === "rPh") this.isPhonetic = false;
  }

  /** Returns the text, and starts anew. */
  take(): string {
    const text = this.gathered;
    this.gathered = "";
    return unescaped(text);
  }
}

/** XML cannot hold most control characters, so a workbook writes them as `_x001F_`. */
export function unescaped(text: string): string {
  if (!text.includes("_x")) return text;
  return text.replace(/_x([\dA-Fa-f]{4})_/g, (_, code) => String.fromCharCode(Number.parseInt(code, 16)));
}
