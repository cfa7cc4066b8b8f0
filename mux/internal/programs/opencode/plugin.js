// rkflow's plugin for OpenCode. It passes a conversation's events, in order, to
// `rkflow hook opencode`, and answers a permission request with what that prints.
import { spawn } from "node:child_process"
import { appendFileSync } from "node:fs"
import { fileURLToPath } from "node:url"

// The hook's command, in the copy that `rkflow setup` puts among a user's own
// plugins. That copy leaves permissions as they are, and keeps no record.
const installed = null
// Whether this copy sets the permissions and does no more, as the Agent Client Protocol carries the events.
const overProtocol = false
const [program, ...args] = installed ?? [process.env.RKFLOW_BIN, "hook", "opencode"]

const aborted = { name: "MessageAbortedError" }

// OpenCode tries a call again by itself, for hours if the server says so. Beyond these, rkflow takes that over.
const longestRetry = 5 * 60 * 1000
const mostRetries = 4

function hook(payload) {
  return new Promise((resolve) => {
    const child = spawn(program, args, { stdio: ["pipe", "pipe", "ignore"], timeout: 30000 })
    let output = ""
    child.stdout.setEncoding("utf8").on("data", (text) => (output += text))
    child.on("error", () => resolve("")).on("close", () => resolve(output))
    child.stdin.on("error", () => {}).end(JSON.stringify(payload))
  })
}

// asking gives a tool's rules with "ask" for all that the user has not ruled on.
// The last rule that matches wins, so the user's own patterns still hold.
function asking(rules, fallback) {
  if (rules === "deny" || (rules === undefined && fallback === "deny")) return "deny"
  if (typeof rules !== "object") return "ask"
  const { "*": all, ...patterns } = rules
  return all === "deny" ? rules : { "*": "ask", ...patterns }
}

async function setPermissions(config) {
  if (installed) return
  const own = typeof config.permission === "string" ? { "*": config.permission } : (config.permission ?? {})
  config.permission = { ...own, bash: asking(own.bash, own["*"]), edit: asking(own.edit, own["*"]) }
  if (!config.mcp?.rkflow && !overProtocol) return // there a session names the server
  // It would call rkflow's tools unasked. What the user denies of them stays last, and so holds.
  const denied = Object.keys(own).filter((name) => /^rkflow./.test(name) && own[name] === "deny")
  for (const name of ["rkflow_*", ...denied]) {
    delete config.permission[name]
    config.permission[name] = asking(own[name], own["*"])
  }
}

export const rkflow = async ({ client, directory }) => {
  if (overProtocol) return { config: setPermissions }
  if (installed && (!process.env.TMUX_PANE || process.env.RKFLOW_RUN)) return {}
  const parents = new Map() // a subagent's session: the one that started it
  const turns = new Map() // a main session: its turn under way
  const calls = new Map() // a running tool call: its arguments
  let prompted = false
  let queue = Promise.resolve()

  const main = (id) => (parents.has(id) ? main(parents.get(id)) : id)

  function report(session, event, { record = false, tell = true, then } = {}) {
    const transcript = installed ? undefined : fileURLToPath(new URL(`opencode-${session}.jsonl`, import.meta.url))
    const payload = { ...event, transcript, timestamp: new Date().toISOString() }
    queue = queue
      .then(() => record && transcript && appendFileSync(transcript, JSON.stringify(payload) + "\n", { mode: 0o600 }))
      .catch(() => {}) // the hook can still tell
      .then(() => tell && hook(payload))
      .then(then)
      .catch(() => {}) // one lost event must not stop the later ones
  }

  function finish(sessionID) {
    const turn = turns.get(sessionID)
    if (!turns.delete(sessionID)) return
    const { message, texts } = turn
    // Esc during a retry, and a declined dialog, leave no error of their own.
    const done = message?.finish && message.finish !== "tool-calls" && !turn.declined
    const error = turn.givenUp ?? message?.error ?? (done ? undefined : (turn.error ?? aborted))
    const reply = [...texts.values()].filter((part) => part.messageID === message?.id).map((part) => part.text).join("\n")
    const denial = message?.error ? undefined : turn.denial
    const type = error ? "session.error" : "session.idle"
    report(sessionID, { type, properties: { sessionID, error }, reply, tokens: turn.tokens, denial }, { record: true })
  }

  // A rejection also ends the session's other open requests, so it goes after the answers to those.
  function answer({ id, sessionID }, output) {
    if (!output.trim()) return
    const body = JSON.parse(output)
    const send = () => client._client.post({ url: `/permission/${id}/reply`, body })
    if (body.reply !== "reject") return send()
    const turn = turns.get(main(sessionID))
    if (turn) turn.denial = body.message
    queue = queue.then(send).catch(() => {})
  }

  function retried(sessionID, { attempt, message, next }) {
    const turn = turns.get(sessionID)
    const far = next - Date.now() > longestRetry
    if (installed || !turn || (!far && attempt <= mostRetries)) return
    turn.givenUp = { name: "APIError", data: { message, isRetryable: true, until: far ? Math.round(next) : undefined } }
    client.session.abort({ path: { id: sessionID } }).catch(() => {})
  }

  function observe({ type, properties }) {
    const id = properties.sessionID ?? properties.info?.sessionID ?? properties.part?.sessionID ?? properties.info?.id
    const session = main(id)
    const turn = turns.get(id)
    const event = { type, properties: { ...properties, sessionID: session } }
    switch (type) {
      case "session.created":
        if (properties.info.parentID) parents.set(id, properties.info.parentID)
        else report(id, { type, properties: { sessionID: id }, cleared: prompted })
        break
      case "message.updated": {
        const { role, summary, tokens, cost, modelID, finish } = properties.info
        if (role === "assistant" && finish) report(session, { call: { id: properties.info.id, model: modelID, cost, tokens } }, { record: true, tell: false })
        if (!turn || role !== "assistant" || summary) break
        if (turn.message?.id !== properties.info.id) Object.assign(turn, { declined: false, denial: undefined })
        turn.message = properties.info
        turn.tokens = tokens.input + tokens.output + tokens.reasoning + tokens.cache.read + tokens.cache.write || turn.tokens
        break
      }
      case "message.part.updated":
        if (properties.part.type === "text") turn?.texts.set(properties.part.id, properties.part)
        break
      case "permission.asked": {
        const workdir = calls.get(properties.tool?.callID)?.workdir
        const where = workdir && (workdir.startsWith("/") ? workdir : `${directory}/${workdir}`)
        report(session, { ...event, workdir: where }, { then: (output) => answer(properties, output) })
        break
      }
      case "permission.replied":
      case "question.rejected":
        if (turn && properties.reply !== "once" && properties.reply !== "always") turn.declined = true
        break
      case "question.asked":
        report(session, event)
        break
      case "session.status":
        if (properties.status.type !== "retry") break
        report(session, event)
        retried(session, properties.status)
        break
      case "session.compacted":
        if (id === session) report(session, event, { record: true })
        break
      case "session.error":
        if (turn) turn.error = properties.error
        break
      case "session.idle":
        finish(id)
        break
    }
  }

  return {
    config: setPermissions,
    event: async ({ event }) => observe(event),
    "chat.message": async ({ sessionID }, { message, parts }) => {
      // A model's variants are its levels of effort.
      if (!installed && process.env.RKFLOW_VARIANT) message.model.variant = process.env.RKFLOW_VARIANT
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic).map(({ text }) => ({ text }))
      if (parents.has(sessionID) || typed.length === 0) return
      prompted = true
      if (!turns.has(sessionID)) turns.set(sessionID, { texts: new Map() })
      report(sessionID, { type: "chat.message", input: { sessionID }, parts: typed }, { record: true })
    },
    "tool.execute.before": async ({ callID }, { args }) => void calls.set(callID, args),
    "tool.execute.after": async ({ sessionID, callID }) => {
      calls.delete(callID)
      report(main(sessionID), { type: "tool.execute.after", input: { sessionID: main(sessionID) } })
    },
  }
}
