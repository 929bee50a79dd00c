// `npm start [PORT]`: installs what is missing, builds the page and serves it on this machine only.
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { installPackages } from "./lib/install.js";

const host = "127.0.0.1";
const chosenPort = process.argv[2] ?? process.env.PORT;

installPackages();
console.log("Building the page. The first time takes a minute.");
// The build needs the packages above, so it cannot be imported before they are installed.
const { buildPage } = await import("./build.js");
const page = await buildPage();

const server = createServer((request, response) => {
  if (["/", "/symdrop.html"].includes(request.url?.split("?")[0] ?? "")) {
    response.writeHead(200, { "Content-Type": "text/html; charset=utf-8" }).end(readFileSync(page));
  } else {
    response.writeHead(404, { "Content-Type": "text/plain" }).end("Only the page is served here, at /.\n");
  }
});
server.on("listening", () => {
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  console.log(`symdrop is at http://${host}:${port}/\nIt also works without a server: open ${page}`);
});
server.on("error", (/** @type {NodeJS.ErrnoException} */ error) => {
  if (error.code === "EADDRINUSE" && chosenPort === undefined) {
    server.listen(0, host);
    return;
  }
  console.error(`Cannot serve the page: ${error.message}. Choose another port with: npm start PORT`);
  process.exitCode = 1;
});
server.listen(Number(chosenPort ?? 8080), host);
