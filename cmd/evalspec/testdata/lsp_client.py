"""Mends a spec through pygls's language client, and prints what the server said as JSON."""

import asyncio
import json
import pathlib

from lsprotocol import types
from pygls.lsp.client import LanguageClient
from pygls.workspace import PositionCodec


class Client(LanguageClient):
    def __init__(self):
        super().__init__("test", "1")
        self.exit_code = asyncio.get_running_loop().create_future()

    async def server_exit(self, server):
        self.exit_code.set_result(server.returncode)


async def main():
    client, published = Client(), asyncio.Queue()

    @client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
    def receive(params):
        published.put_nowait(params)

    async def diagnostics_of(version):
        while (params := await published.get()).version != version:
            pass
        assert params.uri == uri, params.uri
        return params.diagnostics

    await client.start_io("evalspec", "lsp", "--stdio")
    server = await client.initialize_async(types.InitializeParams(capabilities=types.ClientCapabilities()))
    client.initialized(types.InitializedParams())

    path = pathlib.Path("my specs", "é.yaml").resolve()
    uri, text = path.as_uri(), path.read_text(encoding="utf-8")
    client.text_document_did_open(types.DidOpenTextDocumentParams(types.TextDocumentItem(uri, "yaml", 1, text)))
    (mistake,) = await diagnostics_of(1)

    document, place = types.TextDocumentIdentifier(uri), mistake.range.start
    items = await client.text_document_completion_async(types.CompletionParams(document, place))
    edit = next(item.text_edit for item in items if item.label == "Best Answer")
    lines = text.splitlines(keepends=True)
    replaced = PositionCodec().range_from_client_units(lines, edit.range)
    start, end = replaced.start.character, replaced.end.character
    lines[place.line] = lines[place.line][:start] + edit.new_text + lines[place.line][end:]
    client.text_document_did_change(types.DidChangeTextDocumentParams(
        types.VersionedTextDocumentIdentifier(version=2, uri=uri), [types.TextDocumentContentChangeWholeDocument("".join(lines))]))
    after = await diagnostics_of(2)
    inside = types.Position(place.line, place.character + 2)
    hover = await client.text_document_hover_async(types.HoverParams(document, inside))

    await client.shutdown_async(None)
    client.exit(None)
    print(json.dumps({
        "server": server.server_info.name, "code": mistake.code, "line": lines[place.line].strip(),
        "diagnostics_after": len(after), "hover": hover.contents.value, "exit": await client.exit_code,
    }))
    await client.stop()


asyncio.run(asyncio.wait_for(main(), timeout=60))
