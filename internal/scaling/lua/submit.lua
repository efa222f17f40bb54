-- The plugin's entry points. The metrics report only the max_nodes of a pending job. Slurm sets that to
-- the task count, or to 1 for --gpus, so this script sets it to the node count that the job needs. It also
-- rejects a job that can never fit, which would otherwise keep nodes up indefinitely.

local AUTO_MARKER = "nodes=auto" -- in AdminComment: this script set max_nodes, and may change it
local IMPLICIT_MAX_NODES = 2 ^ 47 -- from slurm.h: max_nodes is a limit, not a request

local function has_flag(desc, flag) return floor(desc.bitflags / flag) % 2 == 1 end

local function reject_job(reason)
  slurm.log_user("%s", "This job could never start: " .. reason .. ". Request fewer resources, or use another partition.")
  return slurm.ESLURM_REQUESTED_NODE_CONFIG_UNAVAILABLE or slurm.ERROR, reason
end

-- Removes the partitions that cannot run the job, because the metrics count it in only one partition.
local function restrict_partitions(desc, placement)
  if #placement == 0 and placement.reason then return reject_job(placement.reason) end
  if placement.reason then
    desc.partition = table.concat(placement, ",")
    slurm.log_user("%s", "Using only partition " .. desc.partition .. ": " .. placement.reason .. ".")
  end
  return slurm.SUCCESS
end

local function find_default_partition(desc, partition_records)
  if desc.reservation then return nil end -- a reservation may specify the partition
  for name, partition in pairs(partition_records) do
    if partition.flag_default == 1 then return name end
  end
end

-- Slurm applies MinNodes to a job with no node count, and would reject or hold one whose max_nodes is lower.
local function apply_partition_min_nodes(job, partition_list, partition_records)
  local min_nodes = huge
  for name in partition_list:gmatch("[^,]+") do
    min_nodes = min(min_nodes, partition_records[name] and partition_records[name].min_nodes or 1)
  end
  if not job.max_nodes and min_nodes < huge and min_nodes <= (job.tasks or huge) then job.min_nodes = max(job.min_nodes, floor(min_nodes)) end
end

local function set_max_nodes(desc, nodes)
  desc.max_nodes = nodes
  for _, flag in ipairs { IMPLICIT_MAX_NODES, slurm.USE_MIN_NODES } do
    if not has_flag(desc, flag) then desc.bitflags = desc.bitflags + flag end
  end
end

-- The node counts of the earlier components of the current heterogeneous job, by partition list.
local component_totals = {}

-- Components start together on different nodes, so the last one must report the total.
local function add_component(desc, placement, offset)
  if offset == 0 then component_totals = {} end
  local key = table.concat(placement, ",")
  local previous = component_totals[key] or { min_nodes = 0, sufficient_nodes = 0 }
  local total = { min_nodes = previous.min_nodes + placement.min_nodes, sufficient_nodes = previous.sufficient_nodes + placement.sufficient_nodes }
  component_totals[key] = total
  if total.min_nodes > placement.nodes and #partitions[placement[1]] == 1 then
    return reject_job(("the components need %d nodes in total, and partition %s has at most %d"):format(total.min_nodes, key, placement.nodes))
  end
  if previous.sufficient_nodes > 0 and placement.autoscaled and total.sufficient_nodes > (to_optional(desc.max_nodes, slurm.NO_VAL) or 0) then
    set_max_nodes(desc, total.sufficient_nodes)
  end
  return slurm.SUCCESS
end

-- Raises max_nodes until the sets include the workers of --nodelist, and enough besides those of --exclude.
local function include_named_workers(desc, job)
  local requested = to_optional(desc.max_nodes, slurm.NO_VAL) or job.min_nodes
  local max_nodes, _, replica_count = requested, count_workers(desc.req_nodes)
  for _, count in pairs(job.excluded) do max_nodes = max_nodes + count end
  max_nodes = max(max_nodes, replica_count)
  if max_nodes == requested then return end
  -- A higher max_nodes would let tasks spread past the user's -N, and Slurm caps max_nodes at the GPU count.
  if job.max_nodes and max(job.max_nodes, job.tasks or 1) > job.min_nodes or job.gpus then
    slurm.log_user("%s", "The autoscaler cannot follow --nodelist or --exclude for this job, so it may wait for a worker that never starts.")
  else
    set_max_nodes(desc, max_nodes)
  end
end

-- Returns the status, and then values that only the offline runner reads: the reason for a
-- rejection, the request and its placement.
local function submit_job(desc, partition_records)
  local partition_list = desc.partition or find_default_partition(desc, partition_records)
  if not partition_list or desc.min_nodes == 0 then return slurm.SUCCESS end
  -- Slurm accepts one task with ntasks_per_node above 1, and never starts it.
  if desc.num_tasks == 1 and to_optional(desc.ntasks_per_node, slurm.NO_VAL16) then desc.ntasks_per_node = 1 end
  local job = parse_request(function(name) return desc[name] end)
  job.inexact = job.inexact or has_flag(desc, slurm.SPREAD_JOB) or desc.req_nodes ~= nil
  apply_partition_min_nodes(job, partition_list, partition_records)
  job.excluded = count_workers(desc.exc_nodes)
  if (desc.req_nodes or ""):find(placeholder_suffix, 1, true) and partitions[partition_list] then
    return reject_job("--nodelist names a placeholder node, which runs no job")
  end
  local placement = fit_partitions(job, partition_list)
  local status, reason = restrict_partitions(desc, placement)
  if #placement == 0 then return status, reason, job end

  -- Slurm caps max_nodes at the GPU count, so a job with fewer GPUs than nodes keeps its task count.
  if placement.autoscaled and not job.max_nodes and placement.min_nodes <= (job.gpus or huge) then
    -- If the fit is inexact, one node for each task or GPU is always sufficient.
    local upper_bound = max(job.tasks or job.gpus or ceil(job.cpus / job.cpus_per_task), job.min_nodes)
    if upper_bound > 1 then
      set_max_nodes(desc, job.inexact and upper_bound or min(placement.sufficient_nodes, upper_bound))
      local min_nodes = job.inexact and job.min_nodes or placement.min_nodes
      if min_nodes > 1 or not job.inexact then desc.min_nodes = min_nodes end -- topology/block selects blocks by min_nodes
      desc.admin_comment = desc.admin_comment and desc.admin_comment .. " " .. AUTO_MARKER or AUTO_MARKER
    end
  end
  if placement.autoscaled then include_named_workers(desc, job) end
  local offset = desc.het_job_offset
  if offset and offset ~= slurm.NO_VAL and partitions[placement[1]] then status, reason = add_component(desc, placement, offset) end
  return status, reason, job, placement
end

local RESOURCE_FIELDS = {
  "partition", "features", "min_nodes", "max_nodes", "min_cpus", "pn_min_cpus", "num_tasks", "cpus_per_task", "ntasks_per_node",
  "min_mem_per_node", "min_mem_per_cpu", "tres_per_job", "tres_per_node", "tres_per_task", "cpus_per_tres", "mem_per_tres",
}

-- Validates "scontrol update" of a pending job. The job record does not expose the task count, so the
-- check is less strict than at submission, and a generated max_nodes becomes an upper bound.
local function modify_job(desc, record, partition_records)
  local changes = {}
  for _, name in ipairs(RESOURCE_FIELDS) do
    local value = desc[name]
    if value ~= slurm.NO_VAL and value ~= slurm.NO_VAL16 then changes[name] = value end
  end
  local is_pending = record.job_state % 256 == 0
  if not is_pending or not next(changes) then return slurm.SUCCESS end

  local comment = record.admin_comment or ""
  local is_auto = comment:find(AUTO_MARKER, 1, true)
  if is_auto and (changes.min_nodes or changes.max_nodes) then
    is_auto = nil
    desc.admin_comment = comment:gsub(AUTO_MARKER, "nodes=user")
  end
  local recomputed = { -- the fields that Slurm derives again after this change
    max_nodes = is_auto or changes.min_nodes or changes.num_tasks,
    min_cpus = changes.min_nodes or changes.num_tasks or changes.cpus_per_task or changes.ntasks_per_node,
    pn_min_cpus = changes.cpus_per_task or changes.ntasks_per_node,
    min_nodes = is_auto or changes.num_tasks, min_mem_per_node = changes.min_mem_per_cpu, min_mem_per_cpu = changes.min_mem_per_node,
  }
  local job = parse_request(function(name) return changes[name] or (not recomputed[name] and record[name]) or nil end)
  local partition_list = changes.partition or record.partition
  apply_partition_min_nodes(job, partition_list, partition_records)
  local placement = fit_partitions(job, partition_list)
  if #placement == 0 or changes.partition then
    local status = restrict_partitions(desc, placement)
    if status ~= slurm.SUCCESS then return status end
  end
  if is_auto and #placement > 0 then
    desc.min_nodes = placement.min_nodes
    desc.max_nodes = max(placement.min_nodes, min(placement.nodes, max(job.tasks or 1, job.gpus or 1, job.cpus, record.min_cpus)))
  end
  return slurm.SUCCESS
end

