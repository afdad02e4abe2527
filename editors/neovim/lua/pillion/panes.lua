-- The picker's three floating windows: the prompt, the list and the preview.
require("pillion.highlights")

local api = vim.api
local namespace = api.nvim_create_namespace("pillion.picker")
local selection = api.nvim_create_namespace("pillion.selection")

local MAX_WIDTH = 160
local MIN_HEIGHT_FOR_PREVIEW = 16

---@alias pillion.Chunk [string, string?] Text, and its highlight group.

---@class pillion.Panes
---@field buffers table<string, integer>
---@field windows table<string, integer>
local Panes = {}
Panes.__index = Panes

local function layout()
  local width = math.max(math.min(vim.o.columns - 2, MAX_WIDTH), 1)
  local height = math.max(vim.o.lines - vim.o.cmdheight - 1, 5)
  local has_preview = height >= MIN_HEIGHT_FOR_PREVIEW
  local listed = has_preview and math.floor((height - 6) * 0.45) or height - 4
  local function pane(row, rows, border)
    local col = math.max(math.floor((vim.o.columns - width) / 2) - 1, 0)
    return { relative = "editor", row = row, col = col, width = width, height = rows, border = border }
  end
  local preview = pane(listed + 4, math.max(height - listed - 6, 1), "rounded")
  preview.hide = not has_preview
  return {
    prompt = pane(0, 1, { "╭", "─", "╮", "│", "┤", "─", "├", "│" }),
    list = pane(3, listed, { "", "", "", "│", "╯", "─", "╰", "│" }),
    preview = preview,
  }
end

function Panes.open()
  local self = setmetatable({ buffers = {}, windows = {} }, Panes)
  for name, place in pairs(layout()) do
    local buf = api.nvim_create_buf(false, true)
    vim.bo[buf].bufhidden, vim.bo[buf].undolevels = "wipe", name == "prompt" and 100 or -1
    local config = vim.tbl_extend("error", place, { style = "minimal", focusable = name == "prompt" })
    local window = api.nvim_open_win(buf, false, config)
    local options = vim.wo[window][0]
    options.wrap, options.foldenable, options.scrolloff = false, false, 0
    options.winhighlight = "NormalFloat:Normal,FloatBorder:PillionDetail,CursorLine:PillionSelected"
    self.buffers[name], self.windows[name] = buf, window
  end
  vim.wo[self.windows.prompt][0].statuscolumn = "%#PillionPath#> "
  api.nvim_set_current_win(self.windows.prompt)
  vim.bo[self.buffers.prompt].filetype = "pillion"
  vim.bo[self.buffers.prompt].textwidth = 0
  if vim.fn.exists("+autocomplete") == 1 then
    vim.bo[self.buffers.prompt].autocomplete = false
  end
  return self
end

function Panes:resize()
  for name, place in pairs(layout()) do
    api.nvim_win_set_config(self.windows[name], place)
  end
end

function Panes:close()
  for _, window in pairs(self.windows) do
    pcall(api.nvim_win_close, window, true)
  end
end

local function one_line(text)
  return (text:gsub("\n", " "))
end

function Panes:label(name, title, footer)
  api.nvim_win_set_config(self.windows[name], {
    title = title and (title == "" and "" or (" %s "):format(one_line(title))),
    footer = footer and { { (" %s "):format(footer), "PillionDetail" } },
    footer_pos = footer and "right",
  })
end

---@param rows pillion.Chunk[][]
---@param wrap boolean
function Panes:list(rows, wrap)
  local buf, lines, marks = self.buffers.list, {}, {}
  for index, chunks in ipairs(rows) do
    local line = " "
    for _, chunk in ipairs(chunks) do
      if chunk[2] then
        table.insert(marks, { index - 1, #line, { end_col = #line + #chunk[1], hl_group = chunk[2] } })
      end
      line = line .. one_line(chunk[1])
    end
    lines[index] = line
  end
  api.nvim_buf_clear_namespace(buf, namespace, 0, -1)
  api.nvim_buf_set_lines(buf, 0, -1, true, lines)
  for _, mark in ipairs(marks) do
    api.nvim_buf_set_extmark(buf, namespace, unpack(mark))
  end
  local options = vim.wo[self.windows.list][0]
  options.wrap, options.linebreak, options.breakindent = wrap, true, true
end

---@param index? integer
function Panes:select(index)
  api.nvim_buf_clear_namespace(self.buffers.list, selection, 0, -1)
  if index then
    -- 'cursorline' would paint over the matches.
    local look = { end_row = index, hl_group = "PillionSelected", hl_eol = true, priority = 1 }
    api.nvim_buf_set_extmark(self.buffers.list, selection, index - 1, 0, look)
  end
  api.nvim_win_set_cursor(self.windows.list, { index or 1, 0 })
end

---@class pillion.Preview
---@field title? string
---@field lines? string[]
---@field syntax? string
---@field numbered? boolean
---@field line? integer The line to mark and centre.

---@param preview pillion.Preview
function Panes:preview(preview)
  local buf, window = self.buffers.preview, self.windows.preview
  api.nvim_buf_set_lines(buf, 0, -1, true, preview.lines or {})
  -- Not the filetype: that would start language servers.
  if vim.bo[buf].syntax ~= (preview.syntax or "") then
    vim.bo[buf].syntax = preview.syntax or ""
  end
  vim.wo[window][0].number, vim.wo[window][0].cursorline = preview.numbered or false, preview.line ~= nil
  self:label("preview", preview.title or "")
  local line = math.min(preview.line or 1, api.nvim_buf_line_count(buf))
  api.nvim_win_call(window, function()
    vim.fn.winrestview({ lnum = line, topline = math.max(line - math.floor(api.nvim_win_get_height(0) / 2), 1) })
  end)
end

---@param direction 1|-1
function Panes:scroll_preview(direction)
  api.nvim_win_call(self.windows.preview, function()
    local step = direction * math.ceil(api.nvim_win_get_height(0) / 2)
    local top = math.max(math.min(vim.fn.line("w0") + step, vim.fn.line("$")), 1)
    vim.wo[0][0].cursorline = false
    vim.fn.winrestview({ lnum = top, topline = top })
  end)
end

return Panes
