// A first guess at what is the user's code, as a pattern that they can read, change and give to `symdrop top --mine`.
import type { Module, Profile } from "./profile.ts";

const SYSTEM_FOLDER = /^\/(?:usr\/)?lib(?:32|64)?\/|^\/(?:System|system|apex)\/|^\w:\\windows\\/i;
const SYSTEM_NAME =
  /^\[|^node:|^(?:node|java|vmlinux.*|python[\d.]*|ntdll\.dll|kernel(?:32|base)\.dll)$|^(?:ld|lib(?:c|m|dl|rt|pthread|gcc_s|stdc\+\+|c\+\+|[at]san|jvm))[-.]/i;
/** Headers, standard libraries and fetched packages, much of which is compiled into the user's own modules. */
const LIBRARY_SOURCE =
  /^\/usr\/(?:include|lib|local\/(?:include|go))\/|\/include\/c\+\+\/|^\/?rustc\/|\/\.(?:cargo|rustup|conan2?)\/|\/pkg\/mod\/|(?:^|[\\/])(?:node_modules|site-packages|third_party|vendor)[\\/]|^node:|^<|\/Xcode\.app\/|\\Program Files/;

/** Go's standard library, in its own folder or as `-trimpath` leaves it, and fetched modules, which have a version. */
const GO_LIBRARY_SOURCE =
  /(?:(?:^|\/(?:go[\d.-]*|golang|libexec)\/src\/)(?:archive|bufio|bytes|cmp|compress|container|context|crypto|database|debug|embed|encoding|errors|expvar|flag|fmt|go|hash|html|image|index|internal|io|iter|log|maps|math|mime|net|os|path|plugin|reflect|regexp|runtime|slices|sort|strconv|strings|sync|syscall|testing|text|time|unicode|unique|weak)|@v\d[^/]*)\/.*\.(?:go|s)$/;

function isLibrarySource(path: string): boolean {
  return LIBRARY_SOURCE.test(path) || GO_LIBRARY_SOURCE.test(path);
}

function isSystem({ name, path }: Module): boolean {
  return SYSTEM_NAME.test(name) || SYSTEM_FOLDER.test(path ?? "");
}

function escaped(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}

export function exactly(name: string): string {
  return `^${escaped(name)}$`;
}

/**
 * Takes the source folders of the modules that are not the system's, less libraries' sources. A module that
 * has no source paths is taken whole. With no guess, the pattern is empty.
 */
export function guessMine(profiles: Profile[]): string {
  const [own, foreign, whole] = [new Set<string>(), new Set<string>(), new Set<string>()];
  for (const { modules, funcs, sites, string } of profiles) {
    const files = modules.map(() => new Set<number>());
    sites.func.forEach((func, site) => void files[funcs.module[func]].add(sites.file[site] || funcs.file[func]));
    modules.forEach((module, at) => {
      const paths = [...files[at]].filter((file) => file !== 0).map(string);
      for (const path of paths) (isSystem(module) || isLibrarySource(path) ? foreign : own).add(path);
      if (module.name && files[at].size > 0 && paths.length === 0 && !isSystem(module)) whole.add(exactly(module.name));
    });
  }
  return [...new Set([...folderPatterns(own, foreign), ...whole])].join("|");
}

/** The folders that hold a path, outermost first, each with its last separator. */
function foldersOf(path: string): string[] {
  return Array.from(path.matchAll(/(?<=[^\\/])[\\/]/g), ({ index }) => path.slice(0, index + 1));
}

/** Covers the user's files with as few folders as hold no foreign file, each as deep as it can be. */
function folderPatterns(own: Set<string>, foreign: Set<string>): string[] {
  const mixed = new Set([...foreign].flatMap(foldersOf));
  // By the outermost folder that is all the user's, the folders that its files have in common.
  const shared = new Map<string, string[]>();
  const loose: string[] = [];
  for (const path of own) {
    const folders = foldersOf(path);
    const root = folders.find((folder) => !mixed.has(folder));
    if (root) shared.set(root, shared.get(root)?.filter((folder) => path.startsWith(folder)) ?? folders);
    else loose.push(folders.length > 0 ? `^${escaped(folders[folders.length - 1])}[^/\\\\]+$` : exactly(path));
  }
  return [...Array.from(shared.values(), (folders) => `^${escaped(folders[folders.length - 1])}`), ...loose].sort();
}
