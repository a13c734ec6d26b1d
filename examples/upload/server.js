// Takes a file as the body of a POST, and answers with its bad lines. See docs/library.md.
import { createServer } from "node:http";
import { fileURLToPath } from "node:url";
import { check, readContract } from "crivo";

const MAX_BYTES = Number(process.env.MAX_BYTES ?? 20_000_000);
const contract = await readContract(fileURLToPath(new URL("orders.yml", import.meta.url)));

class TooLarge extends Error {}

/** Counts what arrives, since a sender need not declare its length. */
async function* limited(request) {
  let size = 0;
  // The connection stays open, to carry the answer.
  for await (const chunk of request.iterator({ destroyOnReturn: false })) {
    size += chunk.length;
    if (size > MAX_BYTES) throw new TooLarge();
    yield chunk;
  }
}

async function answer(request, signal) {
  if (request.method !== "POST") return [405, { message: "Send the file as the body of a POST." }];
  const input = { name: "upload", data: limited(request) };
  const { refusal, tables, errors } = await check(contract, input, { rows: 1000, memory: "500MB", signal });
  // A refusal's `advice` is about the contract, which the sender cannot change.
  if (refusal) return [422, { code: refusal.code, columns: refusal.columns, message: refusal.message }];
  const { read, quarantined, objections } = tables[contract.name];
  const isBad = quarantined > 0 || objections.some(({ onFail }) => onFail === "stop");
  return [isBad ? 422 : 200, { rows: read, badRows: quarantined, errors }];
}

const server = createServer(async (request, response) => {
  const gone = new AbortController();
  response.on("close", () => gone.abort());
  const [status, body] = await answer(request, gone.signal).catch((error) => {
    if (error instanceof TooLarge)
      return [413, { code: "too_large", message: `The file is larger than ${MAX_BYTES} bytes.` }];
    if (!gone.signal.aborted) console.error(error);
    return [500, { message: "The file could not be checked." }];
  });
  request.resume();
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
});

server.listen(Number(process.env.PORT ?? 3000), "127.0.0.1", () =>
  console.log(`http://127.0.0.1:${server.address().port}`),
);
