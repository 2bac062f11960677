"""The command itself, with real clients, and the extension for VS Code."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from lsprotocol import types

from msxbench.dap.client import Client
from msxbench.dap.debuggee import open_session
from msxbench.dap.wire import Arguments

pytest_lsp = pytest.importorskip("pytest_lsp")

ROOT = Path(__file__).parents[2]
EXTENSION = ROOT / "tools" / "vscode"
SERVER = [sys.executable, "-m", "msxbench", "lsp"]
MAIN = ' org 0x4000\n db "AB"\n dw start\n ds 12\nLIVES equ 3\n include "parts/part.asm"\n'


@pytest.fixture
def part(tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "main.asm").write_text(MAIN)
    (tmp_path / "parts" / "part.asm").write_text("start: ld a,LIVES\n jr start\n")
    return tmp_path / "parts" / "part.asm"


@pytest_lsp.fixture(config=pytest_lsp.ClientServerConfig(server_command=SERVER))
async def client(lsp_client: pytest_lsp.LanguageClient):
    capabilities = pytest_lsp.client_capabilities("visual-studio-code")
    await lsp_client.initialize_session(types.InitializeParams(capabilities=capabilities))
    yield
    await lsp_client.shutdown_session()


@pytest.mark.slow
@pytest.mark.asyncio
async def test_a_client_with_the_capabilities_of_vs_code(client, part):
    uri = part.as_uri()
    item = types.TextDocumentItem(uri, "msx-asm", 1, "start: ld a,LIVES\n jr strat\n")
    client.text_document_did_open(types.DidOpenTextDocumentParams(item))
    await client.wait_for_notification(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
    assert [each.range.start for each in client.diagnostics[uri]] == [types.Position(1, 4)]
    at = types.TextDocumentIdentifier(uri), types.Position(0, 13)
    [found] = await client.text_document_definition_async(types.DefinitionParams(*at))
    assert (Path(found.uri).name, found.range.start) == ("main.asm", types.Position(4, 0))
    offered = await client.text_document_completion_async(types.CompletionParams(*at))
    assert {item.label for item in offered.items} == {"LIVES", "start"}


@pytest.mark.slow
@pytest.mark.needs("nvim")
def test_neovim_with_the_lines_of_the_manual(part, tmp_path):
    [lines] = re.findall(r"```lua\n(.*?)```", (ROOT / "docs" / "editors.md").read_text(), re.DOTALL)
    command = "{" + json.dumps(SERVER)[1:-1] + "}"
    script = tmp_path / "init.lua"
    script.write_text(
        lines.replace('{ "msxbench", "lsp" }', command)
        + f"""
        vim.cmd("filetype on")
        vim.cmd("edit " .. [[{part}]])
        vim.api.nvim_buf_set_lines(0, 1, 2, true, {{" jr strat"}})
        vim.wait(15000, function() return #vim.diagnostic.get(0) > 0 end)
        io.stdout:write(vim.diagnostic.get(0)[1].message, "\\n")
        local answers = vim.lsp.buf_request_sync(0, "textDocument/rename", {{
          textDocument = {{uri = vim.uri_from_bufnr(0)}},
          position = {{line = 0, character = 13}}, newName = "SHIPS"}}, 15000)
        vim.lsp.util.apply_workspace_edit(answers[1].result, "utf-16")
        io.stdout:write(vim.api.nvim_buf_get_lines(0, 0, 1, true)[1], "\\n")
        """
    )
    nvim = ["nvim", "--headless", "--clean", "-n", "-c", f"luafile {script}", "-c", "qa!"]
    done = subprocess.run(nvim, capture_output=True, text=True, timeout=60, cwd=ROOT)
    expected = ["unknown symbol 'strat'; did you mean 'start'?", "start: ld a,SHIPS"]
    assert done.stdout.splitlines() == expected, done.stderr


def test_the_debugger_starts_the_program_of_an_included_file(part, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    session = open_session(Arguments({"program": str(part)}), Client(Arguments({})), tmp_path)
    assert session.machine.program.symbols["start"] == 0x4010


@pytest.mark.needs("node")
def test_the_extension_starts_both_servers_and_launches_the_open_file():
    """VS Code's side is played by an object that records what the extension registers."""
    script = """
        const Module = require('module'), load = Module._load;
        const say = (value) => console.log(JSON.stringify(value));
        const vscode = {
            DebugAdapterExecutable: function (command, args) { return {command, args} },
            window: {},
            workspace: {
                getConfiguration: () => ({get: () => 'msxbench'}),
                onDidChangeConfiguration() {},
            },
            debug: {
                registerDebugAdapterDescriptorFactory: (type, factory) =>
                    say({type, ...factory.createDebugAdapterDescriptor({})}),
                registerDebugConfigurationProvider(type, provider) {
                    for (const languageId of ['markdown', 'msx-asm']) {
                        vscode.window.activeTextEditor = {document: {languageId}};
                        say(provider.resolveDebugConfiguration({}, {}));
                    }
                },
            },
        };
        function LanguageClient(id, name, server) { this.start = () => say(server) }
        const fakes = {vscode, 'vscode-languageclient/node': {LanguageClient}};
        Module._load = (name, ...rest) => fakes[name] || load(name, ...rest);
        require(process.argv[1]).activate({subscriptions: []});
    """
    printed = subprocess.check_output(["node", "-e", script, EXTENSION], timeout=60)
    adapter, from_readme, from_source, server = map(json.loads, printed.splitlines())
    [declared] = json.loads((EXTENSION / "package.json").read_text())["contributes"]["debuggers"]
    assert adapter == {"type": declared["type"], "command": "msxbench", "args": ["dap"]}
    assert [from_readme] == declared["initialConfigurations"]
    assert from_source == from_readme | {"program": "${file}"}
    assert server == {"command": "msxbench", "args": ["lsp"]}
