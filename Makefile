# `make demo` and `make test` set up whatever they need. docs/install.md lists the other targets.

export PYTHON ?= python3
ROS ?= $(if $(ROS_DISTRO),sourced,kilted)
# The nodes' Python environment. With any but the usual one, the workspace is built inside it.
ROS_FOLDER := $(if $(filter jazzy,$(ROS)),.venv-jazzy,.venv-ros)
BUILD_FOLDER := $(CURDIR)/$(if $(filter .venv-ros,$(ROS_FOLDER)),ros2_ws,$(ROS_FOLDER))
export ROS_VENV := $(CURDIR)/$(ROS_FOLDER)
export ROS_INSTALL := $(BUILD_FOLDER)/install
export PYTEST_DISABLE_PLUGIN_AUTOLOAD := 1
unexport PYTHONDONTWRITEBYTECODE

EXTRAS := bags-bench,bench,gamepad,import,meshes,mjx,pybullet,trajopt,training,video
LOCKS := pyproject.toml $(wildcard requirements/*.txt)
ROS_STAMP := $(ROS_FOLDER)/.made-for-$(ROS)$(ROS_DISTRO)
# Python files are linked, not copied, so only these call for another build.
BUILD_INPUTS := $(wildcard $(addprefix ros2_ws/src/*/,package.xml setup.py CMakeLists.txt launch msg/* srv/*))
SOURCES := core trajopt training experiments $(foreach p,bcamp_policy bcamp_teleop,ros2_ws/src/$p/$p)
STOCK_NODES := .venv-stock/nodes
ROS_PACKAGES := ros2_ws/src/bcamp_policy:ros2_ws/src/bcamp_teleop
OLDEST_PYTHON ?= $(shell for p in python3.10 $(HOME)/.pyenv/versions/3.10*/bin/python; do \
	$$p -c 'import ensurepip' 2>/dev/null && echo $$p && break; done)

# A sourced ROS puts its own packages on PYTHONPATH, which only the ROS environment may see.
BIN := env -u PYTHONPATH .venv/bin
TOOLS := .venv-tools/.made
CORE := pip -c requirements/lock.txt -e '.[gamepad]'
# All but numpy, so that the one that ROS was built against stays.
BESIDE_DISTRO := --no-deps -r requirements/distro.txt -e .
# Runs of our own are private, so they take the middleware that can be kept to this computer.
PRIVATE := env RMW_IMPLEMENTATION=rmw_fastrtps_cpp scripts/isolated
ISOLATED := $(PRIVATE) scripts/with-ros
# A simulated robot waits for a busy computer, so the other tests give way to those that run one. Nor do their
# idle threads spin.
PATIENT := nice env OMP_WAIT_POLICY=PASSIVE OPENBLAS_NUM_THREADS=1
# Only a Go2 needs CycloneDDS.
DDS_IF_ASKED := $(if $(findstring go2,$(ARGS)),dds)

.PHONY: demo run test lint test-python test-core test-training test-oldest test-dds test-ros test-stock \
	stock-workspace workspace dds dev lock clean

demo:
	@scripts/need demo
	@$(MAKE) --no-print-directory --jobs 2 workspace .venv/.made-core $(DDS_IF_ASKED)
	@$(ISOLATED) python -m bcamp_policy.demo $(ARGS)

run: workspace $(DDS_IF_ASKED)
	@exec scripts/with-ros python -m bcamp_policy.runner $(ARGS)

# The tests that run robots in real time leave much of a core idle. So they run one after another from the start,
# and the other jobs, which are niced, take up what is left. With fewer slots they would wait for one.
test:
	@scripts/need test
	$(MAKE) --no-print-directory --jobs 6 --output-sync BEFORE_STOCK=test-ros BEFORE_DDS=test-stock \
		test-ros test-stock test-dds test-training test-core test-oldest lint

lint: dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	env PYTHONPATH=$(ROS_PACKAGES) .venv/bin/lint-imports --no-cache --no-logo
	$(PATIENT) $(BIN)/mypy $(SOURCES)

test-python: test-core test-training

test-core: dev
	$(PATIENT) $(BIN)/pytest tests/core tests/teleop

test-training: dev
	$(PATIENT) $(BIN)/pytest $(foreach other,core teleop dds ros stock_ros,--ignore tests/$(other))

ifeq ($(OLDEST_PYTHON),)
test-oldest:
	@echo "Skipped the tests on Python 3.10: none was found. Name one with OLDEST_PYTHON=PATH."
else
test-oldest: .venv-oldest/.made
	$(PATIENT) env -u PYTHONPATH .venv-oldest/bin/pytest --sample tests/core tests/teleop
endif

test-dds: dev .venv/.made-dds $(BEFORE_DDS)
	scripts/isolated $(BIN)/pytest tests/dds tests/core/safety/test_processes.py -k "dds or go2"

test-ros: workspace $(ROS_FOLDER)/.made-dds
	$(ISOLATED) python -m pytest tests/ros

# What an owner with a ROS from apt goes through, on a stand-in for that ROS.
ifeq ($(ROS),sourced)
test-stock: $(BEFORE_STOCK)
	@echo "Skipped the stand-in for a stock ROS: test-ros runs on the one that you have sourced."
else
test-stock: stock-workspace $(BEFORE_STOCK)
	$(PRIVATE) scripts/with-stock-ros bash -c \
		'source $(STOCK_NODES)/install/setup.bash && $(STOCK_NODES)/bin/python -m pytest tests/stock_ros'
endif

stock-workspace: .venv-stock/ros/setup.bash
	nice scripts/with-stock-ros make --no-print-directory workspace $(STOCK_NODES)/.made-dds ROS_FOLDER=$(STOCK_NODES)

dev: .venv/.made-dev
workspace: $(ROS_FOLDER)/.made-core $(ROS_INSTALL)/.made
dds: $(ROS_FOLDER)/.made-dds .venv/.made-dds

lock: $(TOOLS)
	EXTRAS=$(EXTRAS) scripts/lock $(ARGS)

clean:
	rm -rf .venv .venv-ros .venv-jazzy .venv-oldest .venv-stock .venv-tools ros2_ws/build ros2_ws/install ros2_ws/log

$(TOOLS): requirements/tools.txt
	@scripts/need demo
	$(PYTHON) -m venv --clear $(@D)
	env -u PYTHONPATH $(@D)/bin/pip install -qq --no-compile -r $<
	$(@D)/bin/pip config list | sed -n "s/.*\.index-url='\(.*\)'/\1/p" | head -n 1 >$(@D)/index
	@touch $@

.venv/.made-core: $(LOCKS) | $(TOOLS)
	test -x .venv/bin/python || $(PYTHON) -m venv --without-pip .venv
	env -u PYTHONPATH scripts/install .venv/bin/python $(CORE)
	@touch $@

# Torch is left to pip, which may have been told where to find a build for the CPU alone.
.venv/.made-dev: .venv/.made-core requirements/dev.in
	@scripts/need test
	@echo "Installing the extras. On Python 3.12 or newer, and on arm64, PyBullet has to be compiled, which is slow."
	$(BIN)/python -m pip install -qq --no-compile --no-deps -c requirements/lock.txt torch
	env -u PYTHONPATH scripts/install .venv/bin/python -c requirements/lock.txt -r requirements/dev.in -e '.[$(EXTRAS)]'
	env -u PYTHONPATH scripts/install .venv/bin/python --no-deps -r requirements/peers.txt
	@touch $@

%/.made-dds: %/.made-core scripts/install-dds
	scripts/install-dds $*/bin/python
	@touch $@

.venv-oldest/.made: $(LOCKS) | $(TOOLS)
	$(OLDEST_PYTHON) -m venv --clear --without-pip .venv-oldest
	env -u PYTHONPATH scripts/install .venv-oldest/bin/python $(BESIDE_DISTRO) -r requirements/oldest.txt numpy==1.21.5
	@touch $@

.venv-stock/ros/setup.bash: requirements/jazzy.txt scripts/make-stock-ros | $(TOOLS)
	@scripts/need test
	rm -rf .venv-stock
	scripts/make-stock-ros $(@D)

$(ROS_STAMP): $(wildcard requirements/$(ROS).txt) | $(TOOLS)
	@scripts/need demo
	rm -rf $(BUILD_FOLDER)/build $(ROS_INSTALL)
	scripts/make-ros-venv $(ROS_FOLDER) $(ROS)
	@touch $@

$(ROS_FOLDER)/.made-core: $(ROS_STAMP) $(LOCKS)
	scripts/install $(ROS_FOLDER)/bin/python $(if $(filter sourced,$(ROS)),pip $(BESIDE_DISTRO),$(CORE))
	@touch $@

$(ROS_INSTALL)/.made: $(ROS_STAMP) $(BUILD_INPUTS) | $(ROS_FOLDER)/.made-core
	@echo "Building the ROS workspace"
	@. $(ROS_FOLDER)/bin/activate && cd $(BUILD_FOLDER) && mkdir -p log && python -m colcon build \
		--symlink-install --base-paths $(CURDIR)/ros2_ws/src \
		--cmake-args -DBUILD_TESTING=OFF -DPython3_EXECUTABLE=$(ROS_VENV)/bin/python \
		>log/make.log 2>&1 || { tail -n 40 $(BUILD_FOLDER)/log/make.log; exit 1; }
	@touch $@
