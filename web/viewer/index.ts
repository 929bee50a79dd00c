export { decodeProfile } from "./model/decode.ts";
export type { Module, Profile } from "./model/profile.ts";
export type { Download, ExtraView, SourceFile, ViewerProps } from "./props.ts";
export { GuessedBadge, SharedBadge } from "./ui/badges.tsx";
export { saveFile } from "./ui/save.ts";
export { Viewer } from "./ui/viewer.tsx";
