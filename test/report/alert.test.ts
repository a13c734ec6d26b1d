import { expect, test } from "vitest";
import { defineContract, load, sendAlert, sql } from "../../src/index.js";
import { crivo } from "../support/cli.js";
import { empresa, monthWith } from "../support/cnpj.js";
import { freshDestination } from "../support/destinations.js";
import { file } from "../support/files.js";
import { webhook } from "../support/webhook.js";

const contract = defineContract({
  name: "t",
  columns: { k: { type: "integer", min: { value: 0, name: "<!channel> & co" } } },
  breaker: { max_quarantined: "50%" },
});
const loading = async (text, options = {}) =>
  load(contract, file("in.csv", text), { to: await freshDestination("folder"), ...options });

test("an alert holds counts and rule names, and no cell", async () => {
  const { url, posts } = await webhook();
  expect(await sendAlert(url, await loading("k\n1\n2\n3\n-987\nprivate\n-987"))).toEqual({ sent: true });
  expect(posts).toEqual([
    {
      text: "crivo: published, with findings\nt: 3 of 6 rows quarantined (50%)\n• k.&lt;!channel&gt; &amp; co: 2\n• k.type: 1",
      status: "published",
      tables: {
        t: {
          read: 6,
          published: 3,
          quarantined: 3,
          objections: [],
          failures: [
            { rule: "k.<!channel> & co", rows: 2 },
            { rule: "k.type", rows: 1 },
          ],
        },
      },
    },
  ]);
});

test.each([
  "/powerautomate/automations/direct/workflows/a1/triggers/manual/paths/invoke?api-version=1&sig=s3cret",
  "/webhookb2/a@b/IncomingWebhook/c/d",
  "/relay#teams",
])("Teams gets an Adaptive Card of plain text at %s", async (path) => {
  const { url, posts } = await webhook(202);
  expect(await sendAlert(new URL(path, url).href, await loading("k\n1\n-1"))).toEqual({ sent: true });
  const line = (text, weight, spacing) => ({
    type: "RichTextBlock",
    spacing,
    inlines: [{ type: "TextRun", text, weight }],
  });
  const body = [
    line("crivo: published, with findings", "bolder", "default"),
    line("t: 1 of 2 rows quarantined (50%)", "default", "default"),
    line("• k.<!channel> & co: 1", "default", "none"),
  ];
  const content = { type: "AdaptiveCard", version: "1.2", body };
  expect(posts).toEqual([
    {
      type: "message",
      attachments: [{ contentType: "application/vnd.microsoft.card.adaptive", contentUrl: null, content }],
    },
  ]);
});

test("Google Chat gets text alone, in which a name mentions nobody; #slack asks for the counts", async () => {
  const { url, posts } = await webhook();
  const min = { value: 0, name: "```<users/all>" };
  const named = defineContract({
    name: "t",
    columns: { k: { type: "integer", min } },
    breaker: { max_quarantined: 1 },
  });
  const result = await load(named, file("in.csv", "k\n1\n-1"), { to: await freshDestination("folder") });
  const chat = new URL("/v1/spaces/AAAA/messages?key=k&token=s3cret", url).href;
  for (const address of [chat, `${chat}#slack`]) await sendAlert(address, result);
  expect(posts[0]).toEqual({
    text: "crivo: published, with findings\n```\nt: 1 of 2 rows quarantined (50%)\n• k.'''‹users/all›: 1\n```",
  });
  expect(Object.keys(posts[1])).toEqual(["text", "status", "tables"]);
});

test("a trip, an accepted run and a refusal are told; a clean run is not", async () => {
  const { url, posts } = await webhook();
  expect(await sendAlert(url, await loading("k\n1"))).toEqual({ sent: false });
  for (const result of [
    await loading("k\nprivate"),
    await loading("k\nprivate", { accept: true }),
    await loading("k,private\n1,2"),
  ])
    await sendAlert(url, result);
  expect(posts.map(({ text }) => text.split("\n").slice(0, 3))).toEqual([
    ["crivo: tripped, and nothing was published", "t: 1 of 1 row failed (100%)", "• max_quarantined objects"],
    [
      "crivo: published over objections, with --accept",
      "t: 1 of 1 row quarantined (100%)",
      "• max_quarantined objects",
    ],
    [expect.stringContaining("an input was refused")],
  ]);
  expect(JSON.stringify(posts)).not.toContain("private");
});

test.each([302, 307])("a redirect by %i is no delivery, and is not posted again", async (status) => {
  const { url, posts } = await webhook(status, status, status, status);
  expect((await sendAlert(url, await loading("k\nx"))).error).toContain(`the server answered ${status}`);
  expect(posts).toHaveLength(1);
});

test.each([
  [[503], 2, "Trying again"],
  [[500, 404], 2, "the server answered 404. It was not delivered"],
])(
  "after %j the command's data and exit code stand, and the address stays secret",
  async (statuses, attempts, message) => {
    const [{ url, posts }, to] = [await webhook(...statuses), await freshDestination("folder")];
    const yaml = file(
      "t.yml",
      "{ name: t, breaker: { max_quarantined: 1 }, columns: { k: { type: integer } } }",
    );
    const { code, stdout, stderr } = await crivo(["load", yaml, file("in.csv", "k\n1\nx"), "--to", to], {
      env: { CRIVO_ALERT: url },
    });
    expect([code, posts.length]).toEqual([0, attempts]);
    expect(stderr).toContain(message);
    expect(stdout + stderr).not.toContain("s3cret");
    expect(await sql("select k from t", { on: to })).toEqual([{ k: 1 }]);
  },
);

test("what is no address is refused before the load, and not repeated", async () => {
  const { code, stderr } = await crivo([
    "load",
    "t.yml",
    "in.csv",
    "--to",
    "out",
    "--alert",
    "127.0.0.1/s3cret",
  ]);
  expect([code, stderr]).toEqual([
    2,
    "error: --alert takes a webhook's address, which starts with https:// or http://.\n",
  ]);
});

test("cnpj load names only the tables that need attention", async () => {
  const [{ url, posts }, to] = [await webhook(), await freshDestination("folder")];
  const from = await monthWith({ Empresas0: [empresa(), '"private";"cut short"\n'] });
  await crivo(["cnpj", "load", "--from", from, "--tables", "empresas", "--to", to, "--alert", url]);
  expect(posts[0].text.split("\n").filter((line) => !line.startsWith("•"))).toEqual([
    expect.stringContaining("crivo: "),
    expect.stringMatching(/^empresas: 1 of \d+ rows/),
  ]);
  expect(JSON.stringify(posts)).not.toContain("private");
});
