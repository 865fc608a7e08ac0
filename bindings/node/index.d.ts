/** The extension's file, for any way of loading one. */
export function getLoadablePath(): string;

/** Loads the extension into a database of better-sqlite3, node:sqlite or the like. */
export function load(db: { loadExtension(path: string): unknown }): void;
