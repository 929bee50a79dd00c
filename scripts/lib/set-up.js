// Preload with `node --import`, for a script that imports the development packages.
import { installPackages } from "./install.js";

installPackages();
