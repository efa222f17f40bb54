-- The site's script defines the same two functions as the plugin. It runs first, and its rejection is final.
-- slurmctld exits if job_submit.lua fails to load, so a failure here only rejects jobs.

-- Returns the reason why the site's script does not load, or nil.
local function load_site_script()
  local source = site_script:gsub("^\239\187\191", ""):gsub("^#[^\n]*", "") -- as Lua does for a file
  local chunk, syntax_error = (loadstring or load)(source, "=site script")
  if not chunk then return syntax_error end
  local is_loaded, result = pcall(chunk)
  if not is_loaded then return type(result) == "string" and result or "it raised an error" end
  if (tonumber(result) or slurm.SUCCESS) ~= slurm.SUCCESS then return "it returned " .. result end
  for _, handler in pairs { slurm_job_submit, slurm_job_modify } do
    if type(handler) ~= "function" then return "slurm_job_submit or slurm_job_modify is not a function" end
  end
end

local load_error = site_script and load_site_script()
if load_error then
  load_error = "The site's job_submit.lua failed to load: " .. load_error
  slurm.log_error("%s", load_error)
end

local function chain_handlers(site_handler, handler)
  return function(...)
    if load_error then
      slurm.log_user("%s", load_error)
      return slurm.ERROR, load_error
    end
    local status = site_handler and tonumber((site_handler(...))) or slurm.SUCCESS
    if status ~= slurm.SUCCESS then return status end
    return handler(...)
  end
end

slurm_job_submit = chain_handlers(slurm_job_submit, submit_job)
slurm_job_modify = chain_handlers(slurm_job_modify, modify_job)
return slurm.SUCCESS
