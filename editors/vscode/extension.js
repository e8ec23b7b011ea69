const { workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

function start() {
  const command = workspace.getConfiguration("tndpq").get("path");
  const documentSelector = ["file", "untitled"].map((scheme) => ({ scheme, language: "tndpq" }));
  client = new LanguageClient("tndpq", "TNDPQ", { command, args: ["lsp"] }, { documentSelector });
  return client.start();
}

// A proof names files to read, and a workspace may name the command.
exports.activate = (context) =>
  workspace.isTrusted ? start() : context.subscriptions.push(workspace.onDidGrantWorkspaceTrust(start));

exports.deactivate = () => client?.stop();
