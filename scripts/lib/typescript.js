// Preload with `node --import`, to let tests import .ts and .tsx files as they are.
import { register } from "node:module";

register("./typescript-hooks.js", import.meta.url);
