// The parts of a saved report. They agree with profile/report/format.go.
import { fromBase64, toBase64 } from "./base64.ts";

/** Where the template takes the blocks of data. This script spells it too, so the last one counts. */
const PLACEHOLDER = "<!--symdrop:data-->";

export const PROFILE_BLOCK = "symdrop-profile";
export const BASELINE_BLOCK = "symdrop-baseline";
export const VIEW_BLOCK = "symdrop-view";

/** The last element of a report, and the message that is shown if the viewer never starts. */
export const END_MARK = "symdrop-end";
export const CUT_NOTICE = "symdrop-cut";

/** Keeps the message out of sight while the file loads. The viewer starts before this event, and removes it. */
const WHILE_LOADING = `{const n=document.getElementById("${CUT_NOTICE}");n.hidden=true;addEventListener("load",()=>n.hidden=false)}`;

/** For a file that ends in its head, before the message. It comes before the policy, which so does not bear on it. */
const FIRST_WORDS = 'body:not(:has(p,div))::before{content:"This report is cut short"}';

/** Returns the template of a report that runs `script` with `style`, and may do nothing else. */
export async function reportTemplate(script: string, style: string): Promise<string> {
  const policy = [
    "default-src 'none'",
    `script-src '${await hash(script)}' '${await hash(WHILE_LOADING)}'`,
    `style-src '${await hash(style)}'`,
    "img-src data:",
    "base-uri 'none'",
    "form-action 'none'",
  ];
  // Tags are spelled by a function because their plain text may not appear inside an inline script.
  return [
    "<!doctype html>",
    `<html lang="en">${element("style", "", FIRST_WORDS)}<meta charset="utf-8">`,
    '<meta name="generator" content="symdrop report">',
    `<meta http-equiv="Content-Security-Policy" content="${policy.join("; ")}">`,
    '<meta name="viewport" content="width=device-width, initial-scale=1">',
    '<title>symdrop report</title><link rel="icon" href="data:,"><body>',
    // The message comes before the styles and the viewer, so that a file which is cut anywhere in them has it.
    `<main id="${CUT_NOTICE}" class="empty"><h1>This report is cut short or damaged</h1>`,
    "<p>Save it again, or ask for another copy.</p><noscript>Or else it only needs JavaScript turned on.</noscript></main>",
    element("script", "", WHILE_LOADING),
    `${element("style", "", style)}<div id="report"></div>`,
    element("script", ' type="module"', script),
    `${PLACEHOLDER}\n<template id="${END_MARK}"></template></body></html>\n`,
  ].join("\n");
}

function element(tag: string, attributes: string, content: string): string {
  return `<${tag}${attributes}>${content}</${tag}>`;
}

async function hash(text: string): Promise<string> {
  return `sha256-${toBase64(new Uint8Array(await crypto.subtle.digest("SHA-256", new TextEncoder().encode(text))))}`;
}

/** Returns a report. Everything from the profile is in base64, so no name can become markup. */
export async function fillReport(template: string, view: string, profile: Uint8Array, baseline?: Uint8Array) {
  const block = (id: string, bytes: Uint8Array) =>
    `\n${element("script", ` type="text/plain" id="${id}"`, toBase64(bytes))}`;
  const at = template.lastIndexOf(PLACEHOLDER);
  const parts = [
    template.slice(0, at),
    block(VIEW_BLOCK, new TextEncoder().encode(view)),
    block(PROFILE_BLOCK, await pipe(profile, new CompressionStream("gzip"))),
    baseline ? block(BASELINE_BLOCK, await pipe(baseline, new CompressionStream("gzip"))) : "",
    template.slice(at + PLACEHOLDER.length),
  ];
  return new Blob(parts, { type: "text/html" });
}

export function unpackProfile(block: string): Promise<Uint8Array> {
  return pipe(fromBase64(block), new DecompressionStream("gzip"));
}

export function unpackView(block: string): string {
  return new TextDecoder().decode(fromBase64(block));
}

async function pipe(bytes: Uint8Array, through: CompressionStream | DecompressionStream): Promise<Uint8Array> {
  const stream = new Blob([bytes as Uint8Array<ArrayBuffer>]).stream().pipeThrough(through);
  return new Uint8Array(await new Response(stream).arrayBuffer());
}
