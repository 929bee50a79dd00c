// Runs on workerd in front of a local worker. It stops a web site that points its own name at 127.0.0.1,
// whose pages a browser would take for the worker's own.

const loopback = /^(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d+)?$/i;

export default {
  /**
   * @param {Request} request
   * @param {{WORKER: {fetch(request: Request): Promise<Response>}}} env
   */
  async fetch(request, env) {
    // The header is checked and not the URL, since miniflare lets another header replace the URL.
    if (loopback.test(request.headers.get("Host") ?? "")) return env.WORKER.fetch(request);
    // With a body left unread, workerd resets the connection, and the client may never see why.
    await request.body?.pipeTo(new WritableStream());
    return Response.json({ error: "the Host header must be localhost or a loopback address" }, { status: 403 });
  },
};
