import { clusterIn, findTrino, installTrino, startTrino, stopTrino } from "./trino-cluster.js";

const [command, dir = process.env.CRIVO_TEST_TRINO] = process.argv.slice(2);

if (command === "install") {
  installTrino();
} else if (command === "start") {
  installTrino();
  const cluster = await startTrino(findTrino() as string);
  console.log(`export CRIVO_TEST_TRINO=${cluster.dir} TRINO=${cluster.url}`);
} else if (command === "stop" && dir) {
  stopTrino(clusterIn(dir));
} else {
  console.error("Usage: tsx scripts/trino.ts install | start | stop [DIR]");
  process.exitCode = 2;
}
