import { execSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { root } from "./paths.js";

/** Installs the development packages on a fresh clone. Import what needs them only afterwards. */
export function installPackages() {
  if (!existsSync(join(root, "node_modules", "esbuild"))) {
    execSync("npm ci --include=dev --ignore-scripts", { cwd: root, stdio: "inherit" });
  }
}
