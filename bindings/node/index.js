"use strict";
const path = require("node:path");

/** @returns {string} */
function getLoadablePath() {
  return path.join(__dirname, "perfsql.so");
}

/** @param {{loadExtension(path: string): unknown}} db */
function load(db) {
  // SQLite tries the name, then the name with ".so", and reports only why the second failed.
  db.loadExtension(getLoadablePath().replace(/\.so$/, ""));
}

module.exports = { getLoadablePath, load };
