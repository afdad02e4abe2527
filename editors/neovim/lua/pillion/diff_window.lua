-- A window that shows a diff and cannot be edited, for one commit or for a review.
local M = {}

---@class pillion.DiffWindow
---@field root string
---@field name string Ends the buffer's name.
---@field title string
---@field hint string The keys besides `q`.
---@field split string The command that makes the window.

---@param buf integer A scratch buffer with the diff. It is wiped when the window closes.
---@param window pillion.DiffWindow
function M.open(buf, window)
  -- It stays unnamed if this diff is open already.
  pcall(vim.api.nvim_buf_set_name, buf, ("pillion://%s/%s"):format(vim.fs.basename(window.root), window.name))
  vim.cmd(window.split)
  vim.api.nvim_set_current_buf(buf)
  vim.bo.bufhidden, vim.bo.modifiable, vim.bo.filetype = "wipe", false, "diff"
  vim.wo[0][0].winbar = (" %s%%=%%#PillionDetail#%s · q close "):format(window.title:gsub("%%", "%%%%"), window.hint)
  vim.keymap.set("n", "q", "<Cmd>bwipeout<CR>", { buffer = buf, nowait = true, desc = "Close the diff" })
end

return M
