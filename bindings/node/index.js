"use strict";
const path = require("node:path");

/** @returns {string} */
function getLoadablePath() {
  return path.join(__dirname, "perfsql.so");
}

/** @param {{loadExtension(path: string): unknown}} db */
function load(db) {
  db.loadExtension(getLoadablePath());
}

module.exports = { getLoadablePath, load };
