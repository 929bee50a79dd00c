// The blocks of data that scripts/build-page.js puts in the page.
import type { Walk } from "./dropped.ts";
import { unpack } from "./unpack.ts";

/** The blocks follow the script, so that the page is drawn and takes files while they are still being parsed. */
const parsed = new Promise((resolve) => addEventListener("DOMContentLoaded", resolve));

function contentOf(block: Element | null): Response {
  return unpack((take) => {
    if (block?.textContent) take(block.textContent);
    take("");
  });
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
