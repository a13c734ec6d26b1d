import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";

/** A webhook on loopback that answers with these statuses in turn, and then with 200. */
export async function webhook(...statuses: number[]) {
  const posts = [];
  const server = createServer(async (request, response) => {
    const body = await text(request);
    if (request.method === "POST" && request.headers["content-type"] === "application/json")
      posts.push(JSON.parse(body));
    response
      .writeHead(request.method === "POST" ? (statuses.shift() ?? 200) : 200, { location: "/elsewhere" })
      .end(request.url);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return { url: `http://127.0.0.1:${server.address().port}/services/s3cret`, posts };
}
