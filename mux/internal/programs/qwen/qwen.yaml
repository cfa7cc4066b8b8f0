# Qwen Code
package: "@qwen-code/qwen-code"
tried: 0.15.10

command: [qwen]
env:
  QWEN_CODE_SYSTEM_DEFAULTS_PATH: "{scratch}/defaults.json"
files:
  defaults.json:
    hooks:
      SessionStart: &hook [{hooks: [{type: command, command: '"$RKFLOW_BIN" hook qwen'}]}]
      UserPromptSubmit: *hook
      PermissionRequest: *hook
      PostCompact: *hook
      Stop: *hook
      StopFailure: *hook
      SessionEnd: *hook
args: [--approval-mode, default]
model: [--model, "{model}"]
instructions: ["--append-system-prompt={instructions}"]
mcp: [--mcp-config, "{mcp}"]
start: [--session-id, "{session}"]
resume: [--resume, "{session}"]

interrupt: [esc]
fresh: /clear
settle: 600ms
warmup: 1s

input: '^─{20,}.*\n> ?(.*(?:\n(?:  .*)?)*?)\n─{20,}.*(?:\n(?: .*)?){0,12}\z'
placeholder: ^Type your message or @path
busy: esc to cancel\)|^  \S+ +Initializing\.\.\.$
interrupted: ^  ● Request cancelled\.
error: ^  ✕ (.*(?:\n    .*)*)
dialogs:
  - {kind: permission, keys: digit, match: '(?P<command>.+)(?:\n.*lines? hidden.*)?\n+Allow execution of:'}
  - {kind: permission, keys: digit, match: '(?P<files>)^Apply this change\?'}
  - {kind: permission, keys: digit, match: '^(?:Allow execution of MCP tool|Do you want to proceed\?)'}
  - {kind: question, match: '^\?  AskUserQuestion'}
  - {kind: wall, keys: digit, match: 'Do you trust this folder\?'}
  - {kind: wall, keys: none, match: Failed to login|Terms of Services and Privacy Notice}

hooks:
  session: session_id
  transcript: transcript_path
  allow: '{"hookSpecificOutput":{"hookEventName":"PermissionRequest","decision":{"behavior":"allow"}}}'
  deny: '{"hookSpecificOutput":{"hookEventName":"PermissionRequest","decision":{"behavior":"deny","message":{reason}}}}'
  events:
    - {if: hook_event_name == "SessionStart" and source == "compact" or hook_event_name == "PostCompact", is: compacted}
    - {if: hook_event_name == "SessionStart" and source == "clear", is: cleared}
    - {if: hook_event_name == "SessionStart", is: ready}
    - {if: hook_event_name == "UserPromptSubmit" and prompt != "", is: prompt, text: prompt}
    # An empty one follows each tool call. The tools' own hooks would also report its work on its memory, after the reply.
    - {if: hook_event_name == "UserPromptSubmit", is: working}
    - {if: hook_event_name == "Stop", is: reply, text: 'last_assistant_message == "[no response text]" ? "" : last_assistant_message'}
    - if: hook_event_name == "StopFailure"
      is: error
      text: error_details ?? last_assistant_message
      with: '{rate_limit: "passing", server_error: "passing", authentication_failed: "login", billing_error: "credit"}[error]'
    - {if: 'hook_event_name == "SessionEnd" and reason != "clear"', is: exited}
    - {if: hook_event_name != "PermissionRequest", is: nothing}
    - {if: tool_name == "ask_user_question", is: question, text: "tool_input.questions[0].question"}
    - {if: 'tool_name in ["run_shell_command", "monitor"]', is: command, text: tool_input.command, dir: "(tool_input.directory ?? '') == '' ? cwd : tool_input.directory"}
    - {if: 'tool_name in ["write_file", "edit"]', is: edit, text: tool_input.file_path, dir: cwd}
    - {if: "true", is: tool, text: tool_name, with: tool_input}

transcript:
  events:
    - {if: type == "user", is: prompt, text: "message.parts[0].text"}
    - {if: 'type == "assistant" and any(message.parts, .functionCall != nil)', is: working}
    - {if: type == "assistant", is: reply, text: 'message.parts | filter(.thought != true) | map(.text ?? "") | join("")'}
    - {if: systemPayload.uiEvent.error_type == "APIUserAbortError", is: interrupted}
    - {if: toolCallResult.status == "cancelled", is: interrupted}
  usage:
    if: systemPayload.uiEvent["event.name"] == "qwen-code.api_response"
    id: uuid
    model: systemPayload.uiEvent.model
    time: timestamp
    input: systemPayload.uiEvent.input_token_count - systemPayload.uiEvent.cached_content_token_count
    cached: systemPayload.uiEvent.cached_content_token_count
    output: systemPayload.uiEvent.total_token_count - systemPayload.uiEvent.input_token_count
