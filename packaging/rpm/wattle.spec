# For Fedora. It builds from source, unless wattle_build names a finished build folder, as scripts/package does.

%bcond_without trainer

%if %{defined wattle_build}
%global debug_package %{nil}
%global _build_id_links none
%global build_folder %{wattle_build}
%else
%global build_folder %{__cmake_builddir}
%endif

# Where systemd-rpm-macros is missing, as on Debian, the scriptlets call systemctl themselves.
%if %{undefined systemd_post}
%global _unitdir %{_prefix}/lib/systemd/system
%global _sysusersdir %{_prefix}/lib/sysusers.d
%define systemd_post() [ $1 -ne 1 ] || systemctl --no-reload preset %1 || :
%define systemd_preun() [ $1 -ne 0 ] || systemctl --no-reload disable %1 || :
%endif

# The same as in the Debian packages: start on a fresh install, and restart only what runs and can start again.
%define start_or_restart() %{expand:
if [ -d /run/systemd/system ]; then
  systemctl daemon-reload || :
  if [ $1 -eq 1 ]; then
    if systemctl --quiet is-enabled %1.service; then systemctl start %1.service || :; fi
  elif %1 --check >/dev/null; then
    systemctl try-restart %1.service || :
  else
    echo "%1: not restarted, for the fault above. Mend it, then: systemctl restart %1" >&2
  fi
fi}

%global about %{expand:wattle queues jobs, packs them onto few hosts, resizes their CPU limits so that
they end early and together, and switches the empty hosts off.}

Name:           wattle
Version:        %{?wattle_version}%{!?wattle_version:0.2.0}
Release:        1%{?dist}
Summary:        Cut the energy of Docker and Podman hosts
License:        MIT AND (MIT OR GPL-2.0-only)
Source0:        wattle-%{version}.tar.gz

BuildRequires:  bpftool
BuildRequires:  clang
BuildRequires:  cli11-devel
BuildRequires:  cmake >= 3.25
BuildRequires:  cpp-httplib-devel
BuildRequires:  cppzmq-devel
BuildRequires:  eigen3-devel
BuildRequires:  expected-devel
BuildRequires:  fmt-devel
BuildRequires:  gcc-c++
BuildRequires:  json-devel
BuildRequires:  libbpf-devel >= 1.1
BuildRequires:  libcgroup-devel
BuildRequires:  libpq-devel
BuildRequires:  libsodium-devel
BuildRequires:  ninja-build
BuildRequires:  openssl-devel
BuildRequires:  protobuf-compiler
BuildRequires:  protobuf-devel
BuildRequires:  protobuf-lite-devel
BuildRequires:  spdlog-devel
BuildRequires:  sqlite-devel
BuildRequires:  systemd-devel
BuildRequires:  systemd-rpm-macros
BuildRequires:  tomlplusplus-devel
BuildRequires:  zeromq-devel
BuildRequires:  zlib-devel
%if %{with trainer}
BuildRequires:  python3-torch
%endif
Suggests:       ipmitool

%description
%{about}

This package has the wattle command and the manual. The command runs jobs on a
cluster and operates it. With no daemon, it shows where a host's energy goes,
and simulates what wattle would save on a job log.

%package agent
Summary:        Daemon of wattle for each host
Requires(preun): coreutils, grep, sed
Recommends:     wattle
Suggests:       criu, ipmitool, (podman or moby-engine or docker-ce)

%description agent
%{about}

The agent meters the energy of a host's containers, runs the cluster's tasks
and sets their CPU limits. As installed it only watches, until the host joins a
cluster or its configuration says otherwise.

%package coordinator
Summary:        Daemon of wattle for a cluster
Requires(post): /usr/bin/systemd-sysusers
Requires(preun): coreutils, gawk, sed
Recommends:     ipmitool, wattle
Suggests:       wattle-train

%description coordinator
%{about}

The coordinator keeps the queue, places tasks, and wakes hosts through IPMI,
Redfish or Wake-on-LAN. A cluster has one, on a machine that stays on.

%if %{with trainer}
%package train
Summary:        Trainer of wattle's learned policies
Suggests:       wattle

%description train
%{about}

This program trains the models that resize and place containers, with LibTorch.
The other packages have trained ones built in, and need it only for the policy
odts to go on learning.
%endif

%if %{undefined wattle_build}
%prep
%autosetup

%build
# Fedora's cpp-httplib is one header, with no file for pkg-config.
mkdir pkgconfig
cat >pkgconfig/cpp-httplib.pc <<'END'
Name: cpp-httplib
Description: HTTP in one header
Version: 0
Requires: openssl
Cflags: -DCPPHTTPLIB_OPENSSL_SUPPORT
END
export PKG_CONFIG_PATH=$PWD/pkgconfig
# LibTorch comes inside Python's package, so the trainer must remember where.
%cmake -GNinja -DWATTLE_TESTS=OFF -DCCACHE=OFF -DWATTLE_TRAINER=%{with trainer} \
  %{?with_trainer:-DCMAKE_PREFIX_PATH="$(echo %{_libdir}/python3*/site-packages/torch)" -DCMAKE_INSTALL_RPATH_USE_LINK_PATH=ON}
%cmake_build
%endif

%install
for component in cli agent coordinator %{?with_trainer:trainer}; do
  DESTDIR="%{buildroot}" cmake --install "%{build_folder}" --prefix %{_prefix} --component $component %{?wattle_build:--strip}
done
install -d "%{buildroot}%{_sysconfdir}/wattle/credentials" "%{buildroot}%{_prefix}/lib/systemd/system-preset"
for daemon in agent coordinator; do
  install -m 644 packaging/config/$daemon.toml "%{buildroot}%{_sysconfdir}/wattle/"
  install -D packaging/removal/$daemon.sh "%{buildroot}%{_libexecdir}/wattle/$daemon-removal"
  # Late in the order, so that a site's own presets win.
  echo "enable wattle-$daemon.service" >"%{buildroot}%{_prefix}/lib/systemd/system-preset/95-wattle-$daemon.preset"
done

%post agent
%systemd_post wattle-agent.service
%start_or_restart wattle-agent

%preun agent
if [ $1 -eq 0 ]; then
  [ ! -d /run/systemd/system ] || systemctl stop wattle-agent.service || :
  %{_libexecdir}/wattle/agent-removal || exit
fi
%systemd_preun wattle-agent.service

%post coordinator
systemd-sysusers wattle.conf
%systemd_post wattle-coordinator.service
%start_or_restart wattle-coordinator

%preun coordinator
if [ $1 -eq 0 ]; then
  %{_libexecdir}/wattle/coordinator-removal || :
  [ ! -d /run/systemd/system ] || systemctl stop wattle-coordinator.service || :
fi
%systemd_preun wattle-coordinator.service

%files
%license %{_datadir}/licenses/wattle
%{_bindir}/wattle
%{_datadir}/bash-completion
%{_datadir}/fish
%{_datadir}/zsh
%{_datadir}/doc/wattle
%exclude %{_datadir}/doc/wattle/examples/*.toml
%{_mandir}/man*/*
%exclude %{_mandir}/man*/wattle-agent.*
%exclude %{_mandir}/man*/wattle-coordinator.*
%if %{with trainer}
%exclude %{_mandir}/man*/wattle-train*
%endif

%define daemon_files() %{expand:
%%license %{_datadir}/licenses/wattle-%1
%%dir %{_sysconfdir}/wattle
%%dir %%attr(0700,root,root) %{_sysconfdir}/wattle/credentials
%%config(noreplace) %{_sysconfdir}/wattle/%1.toml
%{_bindir}/wattle-%1
%{_unitdir}/wattle-%1.service
%{_prefix}/lib/systemd/system-preset/95-wattle-%1.preset
%%dir %{_libexecdir}/wattle
%{_libexecdir}/wattle/%1-removal
%%dir %{_datadir}/doc/wattle
%%dir %{_datadir}/doc/wattle/examples
%{_datadir}/doc/wattle/examples/%1.toml
%{_mandir}/man*/wattle-%1.*}

%files agent
%daemon_files agent

%files coordinator
%daemon_files coordinator
%{_sysusersdir}/wattle.conf

%if %{with trainer}
%files train
%license %{_datadir}/licenses/wattle-train
%{_bindir}/wattle-train
%{_mandir}/man*/wattle-train*
%endif

%changelog
* Fri Dec 25 2026 The wattle authors <maintainers@users.noreply.wattle.example> - 0.2.0-1
- First packages
