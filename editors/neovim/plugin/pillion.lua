if vim.g.loaded_pillion then
  return
end
vim.g.loaded_pillion = true

if vim.fn.has("nvim-0.11") == 0 then
  vim.notify("Pillion needs Neovim 0.11 or later.", vim.log.levels.WARN)
  return
end

vim.api.nvim_create_user_command("Pillion", function(invocation)
  require("pillion.commands").run(invocation)
end, {
  nargs = "*",
  range = true,
  desc = "Find, grep, explore, and what agents changed",
  complete = function(...)
    return require("pillion.commands").complete(...)
  end,
})

-- Scheduled, so that it costs start-up nothing and a `setup` call comes first.
vim.schedule(function()
  require("pillion.sharing").start()
end)
