/** The part of saxen that crivo uses. The package has no types. */
declare module "saxen" {
  export class Parser {
    ns(prefixByUri: Record<string, string>): this;
    on(event: "openTag", handle: (name: string, attributes: () => Record<string, string>) => void): this;
    on(event: "closeTag" | "text" | "cdata", handle: (text: string) => void): this;
    on(event: "error", handle: (error: Error) => void): this;
    write(xml: string): this;
    end(): void;
  }
  export function decode(text: string): string;
}
