import "../viewer/viewer.css";
import "./page.css";
import { render } from "preact";
import { browserPort } from "../engine/browser-port.ts";
import { Engine } from "../engine/engine.ts";
import { compileEngine } from "./embedded.ts";
import { App } from "./ui/app.tsx";
import { warmUp } from "./warm_up.tsx";
import { Workspace } from "./workspace.ts";

// The engine starts first: it is compiled and its worker is launched while the page is drawn.
const compiled = compileEngine();
// Each helper holds the debug information of one file at a time, so more than a few would cost too much memory.
const helpers = Math.min(navigator.hardwareConcurrency - 1, 3);
const workspace = new Workspace(new Engine(compiled, browserPort, helpers));
render(<App workspace={workspace} />, document.getElementById("page") as HTMLElement);
void warmUp(compiled, workspace);
