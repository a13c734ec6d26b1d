import { plural, shorten } from "../text.js";
import type { Alert } from "./alert-message.js";
import { printable } from "./terminal.js";

/** These keep a message under the 28 KB of Teams and the 32,000 bytes of Google Chat. */
const MAX_LINES = 30;
const MAX_LINE_LENGTH = 200;

interface Format {
  /** The path of the service's webhooks. Their hosts differ by region and behind a proxy. */
  path: RegExp;
  body(alert: Alert): object;
}

const FORMATS: Record<string, Format> = {
  teams: { path: /^\/webhookb2\/|\/workflows\/[^/]+\/triggers\/manual\/paths\/invoke\/?$/, body: forTeams },
  "google-chat": { path: /^\/v1\/spaces\/[^/]+\/messages$/, body: forGoogleChat },
  slack: { path: /^\/services\//, body: forSlack },
};

/** What to post to this webhook. A fragment such as `#teams`, which is never sent, outranks the path. */
export function alertBody(url: string, alert: Alert): object {
  const { hash, pathname } = new URL(url);
  const formats = Object.entries(FORMATS);
  const [, format] =
    formats.find(([name]) => hash === `#${name}`) ??
    formats.find(([, { path }]) => path.test(pathname)) ??
    [];
  const { lines } = alert;
  const more = lines.length > MAX_LINES ? [`and ${plural(lines.length - MAX_LINES, "more line")}`] : [];
  const shown = lines.slice(0, MAX_LINES).map((line) => shorten(printable(line), MAX_LINE_LENGTH));
  return (format?.body ?? forSlack)({ ...alert, lines: [...shown, ...more] });
}

/** Slack acts on `<!channel>` and `<link|text>`. It ignores the other fields, which are there for programs. */
function forSlack({ lines, ...counts }: Alert): object {
  const text = lines.join("\n").replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
  return { text, ...counts };
}

/** A `TextRun` takes no Markdown, so a name cannot become a link. */
function forTeams({ lines }: Alert): object {
  const body = lines.map((text, index) => ({
    type: "RichTextBlock",
    spacing: text.startsWith("•") ? "none" : "default",
    inlines: [{ type: "TextRun", text, weight: index === 0 ? "bolder" : "default" }],
  }));
  const content = { type: "AdaptiveCard", version: "1.2", body };
  return {
    type: "message",
    attachments: [{ contentType: "application/vnd.microsoft.card.adaptive", contentUrl: null, content }],
  };
}

/** Chat refuses unknown fields. It acts on `<users/all>` and has no escapes, so look-alikes replace its marks. */
function forGoogleChat({ lines }: Alert): object {
  const [headline, ...details] = lines.map((line) =>
    line.replaceAll("<", "‹").replaceAll(">", "›").replaceAll("`", "'"),
  );
  const fence = "```";
  return { text: [headline, ...(details.length > 0 ? [fence, ...details, fence] : [])].join("\n") };
}
