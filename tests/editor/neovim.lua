-- Drives the language server from Neovim's own client.

local function await(what, condition)
  assert(vim.wait(60000, condition, 5), "timed out waiting for " .. what)
end

local function same(got, expected)
  assert(vim.deep_equal(got, expected), ("expected %s, but got %s"):format(vim.inspect(expected), vim.inspect(got)))
end

local function holds(text, part)
  assert(text:find(part, 1, true), ("expected %q in %q"):format(part, text))
end

local client = vim.lsp.start_client({ cmd = { "kenaz", "lsp" }, root_dir = vim.fn.getcwd(), flags = { debounce_text_changes = 0 } })

local function text(buffer)
  return table.concat(vim.api.nvim_buf_get_lines(buffer or 0, 0, -1, true), "\n")
end

local function edit(name, contents)
  vim.cmd("edit! " .. vim.fn.fnameescape(name))
  if contents then vim.api.nvim_buf_set_lines(0, 0, -1, true, vim.split(contents, "\n")) end
  vim.lsp.buf_attach_client(0, client)
  await("the server", function() return vim.lsp.get_client_by_id(client).initialized end)
end

-- Puts the cursor where the pattern first matches, and asks.
local function ask(method, pattern, more)
  vim.fn.cursor(1, 1)
  assert(vim.fn.search("\\V" .. pattern, "cW") > 0, "there is no " .. pattern)
  local params = vim.tbl_extend("force", vim.lsp.util.make_position_params(), more or {})
  if method == "codeAction" then params = vim.lsp.util.make_range_params() end
  local answer = vim.lsp.buf_request_sync(0, "textDocument/" .. method, params, 60000)[client]
  return answer.result, answer.error
end

local function diagnostics(severity, count)
  local found
  await(count .. " diagnostics", function()
    found = vim.diagnostic.get(0, { severity = severity })
    return #found == count
  end)
  return found
end

local function marked(diagnostic)
  return vim.fn.getline(diagnostic.lnum + 1):sub(diagnostic.col + 1, diagnostic.end_col)
end

local function field(list, name)
  return vim.tbl_map(function(item) return item[name] end, list)
end

local function apply(workspace_edit)
  vim.lsp.util.apply_workspace_edit(workspace_edit, "utf-16")
end

local tests = {}

function tests.all_errors_are_marked_in_a_file_that_does_not_parse()
  edit("wrong é#.fut", 'def a = ("😀😀", nowhere)\ndef b = (1 +\ndef c: bool = 1')
  same(vim.tbl_map(marked, diagnostics("ERROR", 3)), { "def", "nowhere", "1" })
  vim.api.nvim_buf_set_text(0, 0, 21, 0, 28, { "2" })
  diagnostics("ERROR", 2)
end

function tests.an_unsaved_import_counts()
  edit("main.fut")
  edit("shapes.fut")
  vim.cmd("%s/def gap/def space/")
  vim.cmd("buffer main.fut")
  holds(diagnostics("ERROR", 1)[1].message, "has no name `gap`")
  edit("shapes.fut", "def broken = nowhere")
  vim.cmd("buffer main.fut")
  await("the import's error", function()
    return vim.tbl_contains(vim.tbl_map(marked, vim.diagnostic.get(0)), 'import "shapes"')
  end)
end

function tests.hovering_shows_sizes_and_doc_comments()
  edit("main.fut")
  holds(ask("hover", "doubled").contents.value, "doubled: [n + n]point")
  holds(ask("hover", "points =").contents.value, "points: [n]point")
  local gap = ask("hover", "gap").contents.value
  holds(gap, "val gap [n]: ")
  holds(gap, "[n + n]point -> f32")
  holds(gap, "How far the closest")
end

function tests.definitions_are_found_in_imports_and_the_prelude()
  edit("main.fut")
  for use, line in pairs({ gap = "def gap", ["map corner"] = "def map ", ["xs\\$"] = "def main" }) do
    vim.cmd("buffer main.fut")
    vim.lsp.util.jump_to_location(ask("definition", use), "utf-16")
    holds(vim.fn.getline("."), line)
  end
end

function tests.references_follow_module_types_into_files_that_are_not_open()
  edit("shapes.fut")
  local found = ask("references", "distance (a", { context = { includeDeclaration = true } })
  same(vim.tbl_map(function(place) return place.range.start.line + 1 end, found), { 5, 9, 14 })
  same(#ask("references", "gap", { context = { includeDeclaration = false } }), 1)
end

function tests.renaming_keeps_labels_and_crosses_files()
  edit("main.fut")
  apply(ask("rename", "x: f32", { newName = "across" }))
  holds(text(), "def corner (across: f32) : point = {x = across, y = 0}")
  apply(ask("rename", "points =", { newName = "ps" }))
  holds(text(), '"😀é" let ps = map corner xs\n  let doubled = ps ++ ps')
  apply(ask("rename", "gap", { newName = "clearance" }))
  holds(text(vim.fn.bufnr("shapes.fut")), "def clearance [n]")
end

function tests.renaming_refuses_what_would_change_the_meaning()
  edit("capture.fut", "def k = 1i32\ndef f (a: i32) = a + k\ndef (+^) (a: i32) b = a + b\ndef g = map (+ k) [1]")
  for pattern, name in pairs({ ["a:"] = "k", k = "a", f = "if", ["+^"] = "*^", map = "each" }) do
    local result, refusal = ask("rename", pattern == "f" and "f (a" or pattern, { newName = name })
    assert(not result and refusal, "it let " .. pattern .. " become " .. name)
  end
end

function tests.completion_works_in_an_unfinished_definition()
  edit("typing.fut", 'import "shapes"\ndef f (p: point) =\n  let twice = {inner = p}\n  let y = (twice.inner. \n\ndef g (local_one: i32) = loc \ndef h = manhattan. ')
  same(field(ask("completion", "inner.\\zs"), "label"), { "x", "y" })
  same(field(ask("completion", "manhattan.\\zs"), "detail"), { "val distance: point -> point -> f32" })
  same(ask("completion", "= loc\\zs")[1].detail, "local_one: i32")
end

function tests.symbols_nest()
  edit("shapes.fut")
  local symbols = ask("documentSymbol", "point")
  same(field(symbols, "name"), { "point", "metric", "manhattan", "nearest" })
  same(field(symbols[4].children, "name"), { "gap" })
end

function tests.inferred_types_are_inlaid_and_can_be_written_out()
  edit("infer.fut", "def twice xs =\n  let ys = xs ++ xs\n  in ys")
  local whole = { start = { line = 0, character = 0 }, ["end"] = { line = 9, character = 0 } }
  local params = { textDocument = vim.lsp.util.make_text_document_params(), range = whole }
  local hints = vim.lsp.buf_request_sync(0, "textDocument/inlayHint", params, 60000)[client].result
  same(field(hints, "label"), { ": [d1]a", ": [d1 + d1]a", ": [d1 + d1]a" })
  apply(ask("codeAction", "xs")[1].edit)
  holds(text(), "def twice 'a [d1] (xs: [d1]a) =")
end

function tests.hints_become_quick_fixes()
  for _, case in ipairs({
    { "def f (xs: []i32) = lenght xs", "length xs" },
    { "def f (i: i32) : f32 = f32.sqrt (i + 1)", "f32.sqrt (f32.i32 (i + 1))" },
    { "def f (xs: []i32) = xs with [0] = 1", "(copy xs) with [0]" },
    { "def f (xs: []i32) = xs [0]", "= xs[0]" },
    { "def f [n] [m] (a: [n]i32) (b: [m]i32) = zip a b", "zip a (b :> [n]i32)" },
    { "def f ({a, b}: {a: i32, b: i32}) : i32 = a", "{a, b = _b}" },
  }) do
    edit("fix.fut", case[1])
    apply(ask("codeAction", "def")[1].edit)
    holds(text(), case[2])
  end
end

function tests.formatting_keeps_comments()
  edit("untidy.fut", "-- 😀\ndef   f x=x+1")
  vim.lsp.util.apply_text_edits(ask("formatting", "def"), vim.fn.bufnr(), "utf-16")
  same(text(), "-- 😀\ndef f x = x + 1")
end

function tests.remarks_come_on_their_lines()
  edit("fused.fut", "def main (xs: []f32) =\n  let ys = map (* 2) xs\n  in f32.sum ys")
  await("a remark on fusion", function()
    return vim.tbl_contains(field(vim.diagnostic.get(0, { severity = "HINT", lnum = 1 }), "code"), "fused")
  end)
end

function tests.comments_are_evaluated_in_place()
  edit("main.fut")
  vim.fn.append("$", { "-- an earlier result", "-- | Kept.", "def last = ()" })
  vim.lsp.buf.execute_command(ask("codeLens", "import")[1].command)
  await("the result", function() return vim.fn.getline(13) == "-- ({x = 2.0, y = 0.0}, 3.0)" end)
  same(vim.fn.getline(14), "-- | Kept.")
end

local names, failed = vim.tbl_keys(tests), 0
table.sort(names)
vim.o.hidden = true
for _, name in ipairs(names) do
  local ok, reason = pcall(tests[name])
  if not ok then
    failed = failed + 1
    io.stdout:write(("FAIL %s: %s\n"):format(name, reason))
  end
  vim.cmd("silent! %bwipeout!")
end
io.stdout:write(("%d passed, %d failed\n"):format(#names - failed, failed))
vim.cmd(failed > 0 and "cquit!" or "qall!")
