// The blocks of data that scripts/build-page.js puts in the page.
import type { Walk } from "./dropped.ts";
import { unpack } from "./unpack.ts";

/** compiler.ts as one script, put here by the build. */
declare const COMPILER_SCRIPT: string;

/** The blocks follow the script, so that the page is drawn and takes files while they are still being parsed. */
const parsed = new Promise((resolve) => addEventListener("DOMContentLoaded", resolve));

function contentOf(block: Element | null): Response {
  return unpack((take) => {
    if (block?.textContent) take(block.textContent);
    take("");
  });
}

export async function compileEngine(): Promise<WebAssembly.Module> {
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
  void parsed.then(() => {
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

export async function reportTemplate(): Promise<string> {
  await parsed;
  return contentOf(document.getElementById("report-template")).text();
}

export async function example(): Promise<Walk> {
  await parsed;
  const blocks = [...document.querySelectorAll<HTMLElement>("[data-example]")];
  const files = blocks.map(async (block) => {
    const path = block.dataset.example as string;
    return { path, file: new File([await contentOf(block).arrayBuffer()], path, { lastModified: 0 }), isExample: true };
  });
  return { files: await Promise.all(files), unreadable: [] };
}
