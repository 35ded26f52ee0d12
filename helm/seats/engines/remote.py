"""Anthropic, Google and every OpenAI-compatible service, through pydantic-ai. The SDKs' own retries are off."""

import asyncio
import json
from typing import Any

import httpx2
from pydantic_ai import exceptions
from pydantic_ai import messages as wire
from pydantic_ai.direct import model_request_stream
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.tools import ToolDefinition

from helm.seats.engines.choices import Choice
from helm.seats.engines.protocol import (
    DEADLINE,
    SILENCE,
    Ask,
    Line,
    Listener,
    Rejected,
    Said,
    ToolUse,
    Unavailable,
    failure_for,
)

# The others enforce a schema for some models only, so they are just shown it.
_ENFORCES_SCHEMAS = ("anthropic", "openai", "google", "llama-server", "vllm")


class Remote:
    def __init__(self, choice: Choice, key: str | None) -> None:
        self._choice = choice
        self._key = key or "none"  # or an SDK would take one from the environment, and send it to any URL

    def complete(self, ask: Ask, listener: Listener) -> Said:
        try:
            return asyncio.run(asyncio.wait_for(self._complete(ask, listener), DEADLINE))
        except exceptions.ModelHTTPError as error:
            status = 200 if getattr(error, "in_stream", False) else error.status_code
            raise failure_for(status, str(error.body), error.retry_after) from None
        except exceptions.ContentFilterError:
            raise Rejected("its provider's filter refused the request") from None
        except exceptions.UserError:
            raise Rejected("this model cannot take such a request") from None
        except Exception as error:  # noqa: BLE001  # three SDKs, with no base in common; none of their messages is safe to keep
            reached = not any(
                isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout) for cause in _causes(error)
            )
            what = f"its reply broke off ({type(error).__name__})" if reached else "it could not be reached"
            raise Unavailable(what, billed=reached) from None

    async def _complete(self, ask: Ask, listener: Listener) -> Said:
        timeout = httpx2.Timeout(SILENCE, connect=10)
        async with httpx2.AsyncClient(timeout=timeout, trust_env=not self._choice.on_loopback) as client:
            model, stopped = self._model(client), False
            parameters = self._parameters(ask, model)
            async with model_request_stream(
                model,
                _history(ask.lines),
                model_settings={"max_tokens": ask.max_tokens},
                model_request_parameters=parameters,
                instrument=False,
            ) as stream:
                async for event in stream:
                    if stopped := bool(piece := _text_in(event)) and not listener(piece):
                        break
                response = stream.get()
        if not stopped and response.finish_reason in (None, "error"):  # so a partial tool call is never run
            raise Unavailable("its stream ended early", billed=True)
        if response.finish_reason == "content_filter":
            raise Rejected("it declined to answer")
        whole = not stopped and response.finish_reason != "length"
        uses = tuple(ToolUse(c.tool_call_id, c.tool_name, c.args_as_dict()) for c in response.tool_calls if whole)
        original = json.loads(wire.ModelMessagesTypeAdapter.dump_json([response])) if uses else None
        line = Line("assistant", response.text or "", uses, original)
        return Said(line, response.usage.input_tokens, response.usage.output_tokens, response.finish_reason == "length")

    def _parameters(self, ask: Ask, model: Model) -> ModelRequestParameters:
        if (
            ask.schema
            and self._choice.provider in _ENFORCES_SCHEMAS
            and model.profile.get("supports_json_schema_output")
        ):
            return ModelRequestParameters(
                output_mode="native", output_object=OutputObjectDefinition(ask.schema, "reply")
            )
        tools = [
            ToolDefinition(name=t.name, description=t.description, parameters_json_schema=t.parameters)
            for t in ask.tools
        ]
        return ModelRequestParameters(function_tools=tools)

    def _model(self, client: httpx2.AsyncClient) -> Model:
        """Each SDK takes a large part of a second to import, so only the one in use is."""
        provider, name, url = self._choice
        if provider == "anthropic":
            from anthropic import AsyncAnthropic
            from pydantic_ai.models.anthropic import AnthropicModel
            from pydantic_ai.providers.anthropic import AnthropicProvider

            claude = AsyncAnthropic(
                api_key=self._key, base_url=url, http_client=client, max_retries=0, timeout=client.timeout
            )
            return AnthropicModel(name, provider=AnthropicProvider(anthropic_client=claude))
        if provider == "google":
            from google.genai.types import HttpRetryOptions
            from pydantic_ai.models.google import GoogleModel
            from pydantic_ai.providers.google import GoogleProvider

            once = HttpRetryOptions(attempts=1)
            return GoogleModel(
                name, provider=GoogleProvider(api_key=self._key, http_client=client, base_url=url, retry_options=once)
            )
        from openai import AsyncOpenAI
        from pydantic_ai.models.openai import OpenAIChatModel
        from pydantic_ai.providers import infer_provider_class

        sdk = AsyncOpenAI(api_key=self._key, base_url=url, http_client=client, max_retries=0, timeout=client.timeout)
        quirks: Any = infer_provider_class(provider if provider in ("cerebras", "openrouter", "vllm") else "openai")
        profile: Any = {
            "openai_chat_streaming_requires_finish_reason": True
        }  # or a broken stream passes for a whole one
        if provider in ("llama-server", "compatible"):  # one that does not know the limit's newer name would have none
            profile["openai_chat_supports_max_completion_tokens"] = False
        return OpenAIChatModel(name, provider=quirks(openai_client=sdk), profile=profile)


def _history(lines: tuple[Line, ...]) -> list[wire.ModelMessage]:
    history: list[wire.ModelMessage] = []
    for line in lines:
        if line.original:
            history += wire.ModelMessagesTypeAdapter.validate_json(json.dumps(line.original))
        elif line.role == "assistant":
            calls = [wire.ToolCallPart(use.name, use.arguments, use.id) for use in line.uses]
            history.append(wire.ModelResponse([*([wire.TextPart(line.text)] if line.text else []), *calls]))
        else:
            earlier = history.pop().parts if history and isinstance(history[-1], wire.ModelRequest) else []
            history.append(wire.ModelRequest([*earlier, _part(line)]))
    return history


def _part(line: Line) -> wire.ModelRequestPart:
    if line.role == "tool":
        return wire.ToolReturnPart(line.uses[0].name, line.text, line.uses[0].id)
    return wire.SystemPromptPart(line.text) if line.role == "system" else wire.UserPromptPart(line.text)


def _text_in(event: object) -> str:
    match event:
        case (
            wire.PartStartEvent(part=wire.TextPart(content=text))
            | wire.PartDeltaEvent(delta=wire.TextPartDelta(content_delta=text))
        ):
            return text
    return ""


def _causes(error: BaseException | None) -> list[BaseException]:
    return [error, *_causes(error.__cause__)] if error else []
