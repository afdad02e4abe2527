-- The picker for explore: the answers to a question, a symbol's edges, or the map's definitions.
local Picker = require("pillion.picker")
local paths = require("pillion.paths")
local preview = require("pillion.preview")
local search = require("pillion.search")
local sharing = require("pillion.sharing")
local text = require("pillion.text")

local M = {}

local ANSWERS = { limit = 50 }
-- A map has only the definitions whose rows fit the reply's text.
local MAP = { limit = 100, budget = 20000 }
-- Of the screen's width. A longer name pushes only its own place aside.
local NAMES_SHARE = 0.25
local EDGES = { { "callers", "caller" }, { "callees", "callee" }, { "tests", "test" }, { "uses", "use" } }

--- One line may end in ` -- constraints`. Several lines are pasted text, in which that means nothing.
local function params_of(typed)
  typed = text.valid_utf8(typed)
  local query, constraints
  if not typed:find("\n") then
    query, constraints = (" " .. typed):match("^(.*) %-%- (.*)$")
  end
  query = vim.trim(query or typed)
  return vim.tbl_extend("error", { query = query, constraints = constraints }, query == "" and MAP or ANSWERS)
end

local function basis_of(edge)
  local basis = (edge.certain and "certain, by " or "unsure, by ") .. edge.by
  return edge.through and ("%s, through %s"):format(basis, edge.through) or basis
end

--- A symbol's edges follow its definition, and come before the other results.
---@return { found: table, role: string?, basis: string? }[]
local function rows_of(result)
  local rows, is_test = {}, {}
  for index, found in ipairs(result.results) do
    rows[index] = { found = found, role = result.mode == "symbol" and (index == 1 and "symbol" or "other") or nil }
  end
  for _, edge in ipairs(result.tests or {}) do
    is_test[edge.line .. ":" .. edge.path] = true
  end
  local position = 1
  for _, list in ipairs(EDGES) do
    local field, role = unpack(list)
    for _, edge in ipairs(result[field] or {}) do
      -- The server has a test's call among the callers too.
      if role == "test" or role == "callee" or not is_test[edge.line .. ":" .. edge.path] then
        position = position + 1
        table.insert(rows, position, { found = edge, role = role, basis = basis_of(edge) })
      end
    end
  end
  return rows
end

local function items_of(root, result)
  local rows, width = rows_of(result), 0
  for _, row in ipairs(rows) do
    row.name = row.found.name or "(top level)"
    width = math.min(math.max(width, vim.api.nvim_strwidth(row.name)), math.floor(vim.o.columns * NAMES_SHARE))
  end
  return vim.tbl_map(function(row)
    local found, role = row.found, row.role and ("%-8s"):format(row.role) or ""
    local basis = row.basis and "  " .. row.basis or ""
    return {
      key = ("%s%s:%d"):format(role, found.path, found.line),
      path = paths.absolute(root, found.path),
      -- A notebook opens as its JSON, whose lines are not those that the server counts.
      line = not vim.endswith(found.path, ".ipynb") and found.line or nil,
      text = role .. row.name .. basis,
      chunks = {
        { role, "PillionDetail" },
        -- Before the path, so that a narrow screen does not cut the doubt off.
        { row.role and (found.certain == false and "? " or "  ") or "", "PillionUnsure" },
        { row.name .. (" "):rep(math.max(width - vim.api.nvim_strwidth(row.name), 0) + 2) },
        { found.path, "PillionPath" },
        { ":" .. found.line, "PillionDetail" },
        { basis, found.certain and "PillionDetail" or "PillionUnsure" },
      },
    }
  end, rows)
end

---@return pillion.Page
local function page_of(root, result)
  local caveats = {}
  for _, gap in ipairs({
    { result.pending, "still indexing, %d to go" },
    { result.untraced, "%d untraced" },
    { result.unexamined, "%d unexamined" },
  }) do
    if (gap[1] or 0) > 0 then
      table.insert(caveats, gap[2]:format(gap[1]))
    end
  end
  caveats[#caveats + 1] = search.skipped_in(result)
  return {
    items = items_of(root, result),
    caveat = #caveats > 0 and table.concat(caveats, " · ") or nil,
    note = result.pending > 0 and "Nothing so far. The index is still being built." or result.text,
    is_growing = result.pending > 0,
  }
end

local function fill_quickfix(picker)
  if not picker:selected() then
    return
  end
  local title = vim.trim("Pillion explore " .. picker:query():match("[^\n]*"))
  picker:close(function()
    search.open_quickfix(picker.items, title, picker.caveat)
  end)
end

--- A command gets only lines. If those are the last selection's, its columns count too.
local function text_in(first, last)
  local from, to = vim.fn.getpos("'<"), vim.fn.getpos("'>")
  -- This fails if there was no selection, or its text has changed since.
  local is_valid, selected = pcall(vim.fn.getregion, from, to, { type = vim.fn.visualmode() })
  local is_selection = is_valid and from[2] == first and to[2] == last
  return vim.trim(table.concat(is_selection and selected or vim.fn.getline(first, last), "\n"))
end

local function query_of(argument, invocation)
  if invocation.range == 0 then
    return argument == "<cword>" and vim.fn.expand("<cword>") or argument
  end
  local taken = text_in(invocation.line1, invocation.line2)
  if argument ~= "" then
    return argument .. "\n" .. taken
  end
  -- Only the last ` -- ` starts the constraints.
  return params_of(taken).constraints and taken .. " -- " or taken
end

function M.show(argument, invocation)
  local root, line_count = sharing.current_root(), 1
  Picker.open({
    title = function()
      return line_count > 1 and ("Explore · %d lines"):format(line_count) or "Explore"
    end,
    hint = "Enter open · ^Q quickfix",
    waiting = "Asking. The first time, this builds the index.",
    keeps_lines = true,
    fetch = function(typed, _, done)
      line_count = #vim.split(typed, "\n")
      return sharing.call(root, "explore", params_of(typed), function(problem, result)
        done(problem, result and page_of(root, result))
      end)
    end,
    preview = function(place, show)
      show(preview.of(place))
    end,
    open = search.open,
    keys = { ["<C-q>"] = fill_quickfix },
  }, query_of(argument, invocation))
end

return M
