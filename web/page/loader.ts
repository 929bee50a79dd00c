// The page's first script. It is small, so that the worker that compiles the engine starts before the rest is parsed.

/** compiler.ts as one script, put here by the build. */
declare const COMPILER_SCRIPT: string;

/** What this script leaves on the window for main.tsx. */
export interface Loaded {
  compiledEngine: Promise<WebAssembly.Module>;
}

async function compileEngine(): Promise<WebAssembly.Module> {
  const compiler = new Worker(URL.createObjectURL(new Blob([COMPILER_SCRIPT], { type: "text/javascript" })));
  const passOnBlocks = () => {
    for (const block of document.querySelectorAll("body > [data-engine]")) {
      if (!block.nextSibling) return; // The parser is still in it.
      compiler.postMessage(block.textContent);
      block.remove();
    }
  };
  const parsing = new MutationObserver(passOnBlocks);
  parsing.observe(document.body, { childList: true });
  addEventListener("DOMContentLoaded", () => {
    parsing.disconnect();
    passOnBlocks();
    compiler.postMessage("");
  });
  return new Promise<WebAssembly.Module>((resolve, reject) => {
    compiler.onmessage = ({ data }) => resolve(data);
    compiler.onerror = compiler.onmessageerror = (event: Event) => {
      event.preventDefault();
      reject(new Error((event as ErrorEvent).message || "its worker could not start"));
    };
  }).finally(() => compiler.terminate());
}

const compiledEngine = compileEngine();
compiledEngine.catch(() => {}); // The page reports it, once its own script has run.
Object.assign(window, { compiledEngine } satisfies Loaded);
