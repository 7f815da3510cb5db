"""The official MCP client lists and calls every tool: mcp_client.py URL KEY MODE REVISION

The client itself holds each result against its tool's output schema.
"""

import asyncio
import json
import sys

import httpx2
from jsonschema import Draft202012Validator
from mcp import Client
from mcp.client.streamable_http import streamable_http_client


async def result(client: Client, tool: str, **arguments: str) -> dict:
    reply = await client.call_tool(tool, arguments)
    assert not reply.is_error, reply
    assert json.loads(reply.content[0].text) == reply.structured_content, reply
    return reply.structured_content


async def refusal(client: Client, tool: str, **arguments: str) -> str:
    reply = await client.call_tool(tool, arguments)
    assert reply.is_error and reply.structured_content is None, reply
    return reply.content[0].text.partition(":")[0]


async def list_tools(client: Client) -> None:
    tools = (await client.list_tools()).tools
    names = [tool.name for tool in tools]
    assert names == ["shorten_url", "lookup_link", "expand_url", "report_link"], names
    for tool in tools:
        Draft202012Validator.check_schema(tool.input_schema)
        Draft202012Validator.check_schema(tool.output_schema)


async def call_tools(client: Client, alias: str) -> dict:
    """Returns the link that it made."""
    made = await result(client, "shorten_url", url="example.com/menu", alias=alias)
    assert (made["code"], made["created"]) == (alias, True), made
    found = await result(client, "lookup_link", code=made["short_url"])
    assert found["url"] == "https://example.com/menu", found
    taken = await result(client, "report_link", short_url=alias, reason="Asks for a password")
    assert taken == {"ok": True}, taken

    # A code that nobody has, so that the chain ends in our own database.
    chain = await result(client, "expand_url", url=made["short_url"] + "-unknown")
    assert [hop["status"] for hop in chain["hops"]] == [404], chain

    assert await refusal(client, "shorten_url", url="two words") == "invalid_url"
    assert await refusal(client, "lookup_link", code="unknown") == "not_found"
    assert await refusal(client, "expand_url", url="two words") == "invalid_url"
    assert await refusal(client, "report_link", short_url="two words") == "invalid_code"
    return made


async def main(url: str, key: str, mode: str, revision: str) -> None:
    for alias, headers in {"open": {}, "owned": {"Authorization": f"Bearer {key}"}}.items():
        async with (
            httpx2.AsyncClient(headers=headers, timeout=60, trust_env=False) as http,
            Client(streamable_http_client(url, http_client=http), mode=mode) as client,
        ):
            assert client.protocol_version == revision, client.protocol_version
            await list_tools(client)
            made = await call_tools(client, alias)
            assert ("state" in made) == bool(headers), made


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
