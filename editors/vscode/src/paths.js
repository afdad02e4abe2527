/** Which repositories a file lies in, and how the server spells its name. */

"use strict";

const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");

/**
 * Pillion names files with symlinks resolved; VS Code names them as they were opened.
 * @param {string} file
 * @returns {string}
 */
function realPath(file) {
  try {
    return fs.realpathSync.native(file);
  } catch {
    const parent = path.dirname(file);
    return parent === file ? file : path.join(realPath(parent), path.basename(file));
  }
}

/**
 * @param {string} file
 * @param {string} folder
 * @returns {boolean}
 */
function isWithin(file, folder) {
  return file === folder || file.startsWith(path.join(folder, path.sep));
}

/**
 * The repositories at or above a path, the nearest first. The home folder does not count as one.
 * @param {string} file
 * @returns {string[]}
 */
function repositoriesOf(file) {
  const home = realPath(os.homedir());
  /** @type {string[]} */
  const repositories = [];
  for (let folder = realPath(file); folder !== home && folder !== path.dirname(folder); folder = path.dirname(folder)) {
    if ([".git", ".jj"].some((marker) => fs.existsSync(path.join(folder, marker)))) repositories.push(folder);
  }
  return repositories;
}

/**
 * The file that a name in one of Pillion's replies stands for.
 * @param {string} folder
 * @param {string} name
 * @returns {string}
 */
function resolveName(folder, name) {
  const spelled = path.resolve(name.startsWith("../") ? realPath(folder) : folder, name);
  if (!name.includes("\\x") || fs.existsSync(spelled)) return spelled;
  return spelled.replace(/\\x([01][0-9A-F])/g, (_, code) => String.fromCharCode(parseInt(code, 16)));
}

exports.realPath = realPath;
exports.isWithin = isWithin;
exports.repositoriesOf = repositoriesOf;
exports.resolveName = resolveName;
