/** Wording. Code, file names and session names stay text in widgets that would read them as markup. */

"use strict";

const path = require("node:path");
const vscode = require("vscode");

/**
 * For labels, where `$(name)` would become an icon.
 * @param {string} text
 * @returns {string}
 */
function withoutIcons(text) {
  return text.replace(/\$\([a-z0-9-]+(~[a-z]+)?\)/gi, "\\$&");
}

/**
 * For notifications, where `[text](command:...)` would become a link.
 * @param {string} text
 * @returns {string}
 */
function withoutLinks(text) {
  return text.replaceAll("](", "] (");
}

/**
 * @param {unknown} error
 * @returns {string}
 */
function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}

/** @param {unknown} error */
function showError(error) {
  void vscode.window.showErrorMessage(withoutLinks(messageOf(error)));
}

/**
 * @param {string[]} files
 * @returns {string}
 */
function nameOrCount(files) {
  const [only, ...others] = files;
  return only && !others.length ? path.basename(only) : counted(files.length, "file");
}

/**
 * The folder to show beside a file's name. It is empty at the top.
 * @param {string} name
 * @returns {string}
 */
function folderLabel(name) {
  const folder = path.dirname(name);
  return folder === "." ? "" : folder;
}

/**
 * @param {number} count
 * @param {string} noun
 * @returns {string}
 */
function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

exports.withoutIcons = withoutIcons;
exports.withoutLinks = withoutLinks;
exports.messageOf = messageOf;
exports.showError = showError;
exports.nameOrCount = nameOrCount;
exports.folderLabel = folderLabel;
exports.counted = counted;
