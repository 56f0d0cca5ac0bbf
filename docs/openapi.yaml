# Generated from the routes by `go test ./server -update`.
components:
  responses:
    Failure:
      content:
        application/json:
          schema:
            $ref: '#/components/schemas/Error'
      description: What went wrong, and the next step.
  schemas:
    Activity:
      properties:
        client:
          type: string
        command:
          type: string
        decided_by:
          type: string
        decision:
          type: string
        duration_ms:
          type: integer
        id:
          type: integer
        operation_id:
          type: string
        request_id:
          type: string
        sensitive:
          items:
            $ref: '#/components/schemas/SensitiveData'
          type: array
        severity:
          enum:
          - low
          - medium
          - high
          - critical
          type: string
        status:
          type: string
        summary:
          type: string
        targets:
          items:
            type: string
          type: array
        time:
          format: date-time
          type: string
        tool:
          type: string
        undoable:
          type: boolean
      type: object
    ActivitySummary:
      properties:
        asked:
          type: integer
        calls:
          type: integer
        changes:
          type: integer
        clients:
          items:
            $ref: '#/components/schemas/Tally'
          type: array
        commands:
          type: integer
        denied:
          type: integer
        failed:
          type: integer
        sensitive:
          type: integer
        statuses:
          items:
            $ref: '#/components/schemas/Tally'
          type: array
        tools:
          items:
            $ref: '#/components/schemas/Tally'
          type: array
      type: object
    Answer:
      properties:
        add_workspace:
          type: boolean
        choice:
          enum:
          - once
          - hour
          - always
          - deny
          type: string
        reason:
          type: string
      type: object
    App:
      properties:
        config_path:
          type: string
        connection:
          enum:
          - not_connected
          - connected
          - outdated
          - unreadable
          type: string
        id:
          type: string
        installed:
          type: boolean
        last_seen:
          format: date-time
          type: string
        name:
          type: string
        problem:
          type: string
        restart_note:
          type: string
        transport:
          enum:
          - http
          - stdio
          type: string
      type: object
    AppChange:
      properties:
        backup:
          type: string
        changed:
          type: boolean
        config_path:
          type: string
        connection:
          enum:
          - not_connected
          - connected
          - outdated
          - unreadable
          type: string
        id:
          type: string
        installed:
          type: boolean
        last_seen:
          format: date-time
          type: string
        name:
          type: string
        notes:
          items:
            type: string
          type: array
        problem:
          type: string
        restart_note:
          type: string
        transport:
          enum:
          - http
          - stdio
          type: string
      type: object
    AppEntry:
      properties:
        config_path:
          type: string
        text:
          type: string
      type: object
    Approval:
      properties:
        agent_reason:
          type: string
        client:
          type: string
        created_at:
          format: date-time
          type: string
        expires_at:
          format: date-time
          type: string
        grants:
          items:
            type: string
          type: array
        id:
          type: string
        origin:
          type: string
        preview:
          $ref: '#/components/schemas/Preview'
        reasons:
          items:
            type: string
          type: array
        reversibility:
          enum:
          - no_change
          - undoable
          - partly
          - irreversible
          type: string
        summary:
          type: string
        tool:
          type: string
        undo_note:
          type: string
        waiting:
          type: boolean
        workspace:
          type: string
      type: object
    Call:
      properties:
        args:
          type: object
        tool:
          type: string
      type: object
    ChangedFile:
      properties:
        change:
          type: string
        details:
          items:
            type: string
          type: array
        folder:
          type: boolean
        late:
          type: boolean
        left:
          type: string
        merged:
          type: boolean
        operation_id:
          type: string
        path:
          type: string
        repository:
          type: boolean
        undo:
          type: string
        undo_line:
          type: string
        why:
          type: string
      type: object
    Check:
      properties:
        fix:
          type: string
        name:
          type: string
        status:
          enum:
          - ok
          - warning
          - failed
          type: string
        summary:
          type: string
      type: object
    ClientConfig:
      properties:
        client:
          type: string
        text:
          type: string
        transport:
          enum:
          - http
          - stdio
          type: string
      type: object
    DatabaseCopy:
      properties:
        loses:
          type: string
        taken:
          format: date-time
          type: string
      type: object
    DeletingCommand:
      properties:
        command:
          type: string
        cwd:
          type: string
        ended_at:
          format: date-time
          type: string
        files:
          items:
            type: string
          type: array
        not_kept:
          items:
            type: string
          type: array
        operation_id:
          type: string
        unlisted:
          type: integer
      type: object
    DenyRule:
      properties:
        pattern:
          type: string
      type: object
    Diff:
      properties:
        diff:
          type: string
        notes:
          items:
            type: string
          type: array
      type: object
    Dismissal:
      properties:
        client:
          type: string
        reason:
          type: string
      type: object
    Dismissed:
      properties:
        denied:
          type: integer
      type: object
    Done:
      properties: {}
      type: object
    Error:
      properties:
        code:
          type: string
        hint:
          type: string
        message:
          type: string
      type: object
    Grant:
      properties:
        client:
          type: string
        created_at:
          format: date-time
          type: string
        description:
          type: string
        effect:
          type: string
        expires_at:
          format: date-time
          type: string
        id:
          type: string
        scope:
          type: string
      type: object
    Health:
      properties:
        action:
          type: string
        admin_state:
          enum:
          - running
          - stopped
          type: string
        copy:
          $ref: '#/components/schemas/DatabaseCopy'
        detail:
          type: string
        level:
          enum:
          - healthy
          - degraded
          - unhealthy
          type: string
        remedy:
          type: string
        summary:
          type: string
      type: object
    Image:
      properties:
        data:
          contentEncoding: base64
          type: string
        mime_type:
          type: string
      type: object
    ImportedServer:
      properties:
        launch:
          type: string
        name:
          type: string
        notes:
          items:
            type: string
          type: array
        skipped:
          type: string
      type: object
    Input:
      properties:
        app:
          type: string
        driver:
          type: string
        hotkey:
          type: string
        stopped:
          type: boolean
      type: object
    Job:
      properties:
        client:
          type: string
        command:
          type: string
        created_at:
          format: date-time
          type: string
        cwd:
          type: string
        detail:
          type: string
        ended_at:
          format: date-time
          type: string
        exit_code:
          type: integer
        interactive:
          type: boolean
        job_id:
          type: string
        output_bytes:
          type: integer
        pid:
          type: integer
        started_at:
          format: date-time
          type: string
        status:
          type: string
      type: object
    JobOutput:
      properties:
        text:
          type: string
      type: object
    Loop:
      properties:
        approval_policy:
          type: string
        checklist:
          items:
            $ref: '#/components/schemas/LoopItem'
          type: array
        client:
          type: string
        detail:
          type: string
        ended_at:
          format: date-time
          type: string
        goal_file:
          type: string
        items_done:
          type: integer
        items_total:
          type: integer
        iteration:
          type: integer
        iterations:
          items:
            $ref: '#/components/schemas/LoopIteration'
          type: array
        max_iterations:
          type: integer
        max_runtime_sec:
          type: integer
        project_dir:
          type: string
        report:
          type: string
        run_id:
          type: string
        sandbox:
          type: string
        started_at:
          format: date-time
          type: string
        state:
          type: string
        thread_id:
          type: string
        verification:
          items:
            $ref: '#/components/schemas/LoopCheck'
          type: array
        verification_commands:
          items:
            type: string
          type: array
        verified:
          type: boolean
      type: object
    LoopCheck:
      properties:
        command:
          type: string
        detail:
          type: string
        passed:
          type: boolean
      type: object
    LoopItem:
      properties:
        done:
          type: boolean
        evidence:
          type: string
        text:
          type: string
      type: object
    LoopIteration:
      properties:
        agent_message:
          type: string
        changed_files:
          items:
            type: string
          type: array
        findings:
          items:
            type: string
          type: array
        item:
          type: string
        job_id:
          type: string
        number:
          type: integer
        operation_id:
          type: string
        status:
          type: string
      type: object
    Memory:
      properties:
        notes:
          items:
            $ref: '#/components/schemas/Note'
          type: array
        project:
          type: string
        updated_at:
          format: date-time
          type: string
        version:
          type: integer
      type: object
    ModeChange:
      properties:
        mode:
          enum:
          - readonly
          - ask
          - auto
          - trust
          type: string
      type: object
    Note:
      properties:
        client:
          type: string
        created_at:
          format: date-time
          type: string
        section:
          type: string
        source:
          type: string
        text:
          type: string
      type: object
    Notice:
      properties:
        client:
          type: string
        commands:
          items:
            $ref: '#/components/schemas/DeletingCommand'
          type: array
        count:
          type: integer
        notice_id:
          type: string
      type: object
    Operation:
      properties:
        diff:
          type: string
        files:
          items:
            $ref: '#/components/schemas/ChangedFile'
          type: array
        job:
          type: boolean
        notes:
          items:
            type: string
          type: array
        operation_id:
          type: string
        summary:
          type: string
        task_id:
          type: string
        undone_by:
          type: string
        while_ran:
          type: boolean
      type: object
    PanelKey:
      properties:
        key:
          type: string
      type: object
    PanelLink:
      properties:
        expires_at:
          format: date-time
          type: string
        url:
          type: string
      type: object
    Patch:
      properties:
        content:
          contentEncoding: base64
          type: string
        folder:
          type: string
        notes:
          items:
            type: string
          type: array
      type: object
    Plugin:
      properties:
        args:
          items:
            type: string
          type: array
        command:
          type: string
        description:
          type: string
        env:
          additionalProperties:
            type: string
          type: object
        files:
          type: integer
        launch:
          type: string
        name:
          type: string
        notes:
          items:
            type: string
          type: array
        permissions:
          $ref: '#/components/schemas/PluginPermissions'
        replaces:
          type: boolean
        scopes:
          $ref: '#/components/schemas/PluginScopes'
        sha256:
          type: string
        size_bytes:
          type: integer
        timeout_sec:
          type: integer
        unconfined:
          type: boolean
        version:
          type: string
        why_not_confined:
          type: string
      type: object
    PluginChange:
      properties:
        unconfined:
          type: boolean
      type: object
    PluginInstall:
      properties:
        dir:
          type: string
        dry_run:
          type: boolean
        replace:
          type: boolean
        sha256:
          type: string
        unconfined:
          type: boolean
      type: object
    PluginPermissions:
      properties:
        data:
          type: boolean
        network:
          type: boolean
      type: object
    PluginScopes:
      properties:
        ports:
          items:
            type: integer
          type: array
        read:
          items:
            type: string
          type: array
        write:
          items:
            type: string
          type: array
      type: object
    Preview:
      properties:
        command:
          type: string
        diff:
          type: string
        dir:
          type: string
        files:
          items:
            type: string
          type: array
        notes:
          items:
            type: string
          type: array
        steps:
          items:
            type: string
          type: array
      type: object
    Process:
      properties:
        memory_bytes:
          type: integer
        name:
          type: string
        pid:
          type: integer
        role:
          type: string
      type: object
    Reply:
      properties:
        head:
          type: object
        images:
          items:
            $ref: '#/components/schemas/Image'
          type: array
        ok:
          type: boolean
        text:
          items:
            type: string
          type: array
      type: object
    Rewind:
      properties:
        files:
          items:
            $ref: '#/components/schemas/ChangedFile'
          type: array
        fingerprint:
          type: string
        notes:
          items:
            type: string
          type: array
        operation_id:
          type: string
        refusal:
          $ref: '#/components/schemas/Error'
        summary:
          type: string
      type: object
    RewindRequest:
      properties:
        dry_run:
          type: boolean
        paths:
          items:
            type: string
          type: array
        seen:
          type: string
        to:
          type: string
      type: object
    Rule:
      properties:
        client:
          type: string
        created_at:
          format: date-time
          type: string
        detail:
          type: string
        enabled:
          type: boolean
        fired:
          type: integer
        last_fired_at:
          format: date-time
          type: string
        last_workflow_id:
          type: string
        name:
          type: string
        next_at:
          format: date-time
          type: string
        notify_origin:
          type: string
        rule_id:
          type: string
        self_healing:
          type: boolean
        skipped:
          type: integer
        trigger:
          type: string
        when:
          type: string
        workflow:
          type: string
      type: object
    RuleChange:
      properties:
        enabled:
          type: boolean
      type: object
    Sandbox:
      properties:
        network:
          type: boolean
        ports:
          items:
            type: integer
          type: array
        read:
          items:
            type: string
          type: array
        write:
          items:
            type: string
          type: array
      type: object
    SensitiveData:
      properties:
        in:
          type: string
        kind:
          type: string
        severity:
          enum:
          - low
          - medium
          - high
          - critical
          type: string
      type: object
    Server:
      properties:
        health:
          $ref: '#/components/schemas/Health'
        held_tools:
          type: integer
        kind:
          type: string
        launch:
          type: string
        name:
          type: string
        notes:
          items:
            type: string
          type: array
        quarantined:
          type: boolean
        state:
          type: string
        tools:
          type: integer
      type: object
    ServerEntry:
      properties:
        args:
          items:
            type: string
          type: array
        command:
          type: string
        cwd:
          type: string
        disabled:
          type: boolean
        env:
          additionalProperties:
            type: string
          type: object
        headers:
          additionalProperties:
            type: string
          type: object
        name:
          type: string
        oauth:
          $ref: '#/components/schemas/ServerOAuth'
        sandbox:
          $ref: '#/components/schemas/Sandbox'
        timeout_sec:
          type: integer
        type:
          type: string
        url:
          type: string
      type: object
    ServerImport:
      properties:
        app:
          type: string
        disabled:
          type: boolean
        dry_run:
          type: boolean
        names:
          items:
            type: string
          type: array
      type: object
    ServerLogin:
      properties:
        url:
          type: string
      type: object
    ServerOAuth:
      properties:
        client_id:
          type: string
        client_secret:
          type: string
        redirect_port:
          type: integer
        scopes:
          items:
            type: string
          type: array
      type: object
    ServerTool:
      properties:
        description:
          type: string
        diff:
          type: string
        flags:
          items:
            type: string
          type: array
        input_schema:
          type: object
        name:
          type: string
        risk:
          enum:
          - read
          - write
          - destructive
          type: string
        server:
          type: string
        sha256:
          type: string
        state:
          type: string
      type: object
    Settings:
      properties:
        approval_wait:
          type: string
        config_path:
          type: string
        listen:
          type: string
        needs_quit:
          type: boolean
        needs_restart:
          type: boolean
        panel_listen:
          type: string
        profile:
          type: string
        profiles:
          items:
            type: string
          type: array
        require_mcp_auth:
          type: boolean
        self_healing:
          type: boolean
        self_healing_destructive:
          type: boolean
        start_at_login:
          type: boolean
        stop_hotkey:
          type: string
      type: object
    SettingsChange:
      properties:
        approval_wait:
          type: string
        listen:
          type: string
        panel_listen:
          type: string
        profile:
          type: string
        require_mcp_auth:
          type: boolean
        self_healing:
          type: boolean
        self_healing_destructive:
          type: boolean
        start_at_login:
          type: boolean
        stop_hotkey:
          type: string
      type: object
    Settlement:
      properties:
        resolution:
          enum:
          - done
          - not_done
          - undo
          type: string
      type: object
    Status:
      properties:
        fresh:
          type: boolean
        gui:
          type: boolean
        health:
          $ref: '#/components/schemas/Health'
        home:
          type: string
        icon:
          type: boolean
        input:
          $ref: '#/components/schemas/Input'
        mcp_url:
          type: string
        mode:
          enum:
          - readonly
          - ask
          - auto
          - trust
          type: string
        notices:
          type: integer
        panel_url:
          type: string
        pid:
          type: integer
        profile:
          type: string
        running_calls:
          type: integer
        started_at:
          format: date-time
          type: string
        state:
          enum:
          - running
          - stopped
          type: string
        version:
          type: string
        waiting_approvals:
          type: integer
        workspaces:
          items:
            $ref: '#/components/schemas/Workspace'
          type: array
      type: object
    Tally:
      properties:
        calls:
          type: integer
        name:
          type: string
      type: object
    Task:
      properties:
        can_rewind:
          type: boolean
        changed_at:
          format: date-time
          type: string
        client:
          type: string
        commit_count:
          type: integer
        file_count:
          type: integer
        folders:
          items:
            type: string
          type: array
        id:
          type: string
        open:
          type: boolean
        operation_count:
          type: integer
        rewound:
          type: boolean
        started_at:
          format: date-time
          type: string
        title:
          type: string
      type: object
    TaskCommit:
      properties:
        hash:
          type: string
        pushed:
          type: boolean
        subject:
          type: string
      type: object
    TaskFile:
      properties:
        change:
          type: string
        from:
          type: string
        path:
          type: string
        unsure:
          type: boolean
      type: object
    TaskOperation:
      properties:
        changed:
          type: boolean
        command:
          type: string
        operation_id:
          type: string
        stays:
          type: string
        summary:
          type: string
        time:
          format: date-time
          type: string
        tool:
          type: string
        undone_by:
          type: string
        unfinished:
          type: string
      type: object
    TaskRepository:
      properties:
        changes:
          items:
            type: string
          type: array
        commits:
          items:
            $ref: '#/components/schemas/TaskCommit'
          type: array
        path:
          type: string
      type: object
    TaskReview:
      properties:
        can_rewind:
          type: boolean
        changed_at:
          format: date-time
          type: string
        client:
          type: string
        commit_count:
          type: integer
        file_count:
          type: integer
        files:
          items:
            $ref: '#/components/schemas/TaskFile'
          type: array
        folders:
          items:
            type: string
          type: array
        id:
          type: string
        irreversible:
          items:
            type: string
          type: array
        open:
          type: boolean
        operation_count:
          type: integer
        operations:
          items:
            $ref: '#/components/schemas/TaskOperation'
          type: array
        repositories:
          items:
            $ref: '#/components/schemas/TaskRepository'
          type: array
        rewound:
          type: boolean
        started_at:
          format: date-time
          type: string
        title:
          type: string
      type: object
    Token:
      properties:
        created_at:
          format: date-time
          type: string
        expires_at:
          format: date-time
          type: string
        last_seen:
          format: date-time
          type: string
        max_mode:
          enum:
          - readonly
          - ask
          - auto
          - trust
          type: string
        name:
          type: string
        permissions:
          items:
            enum:
            - read
            - write
            - destructive
            type: string
          type: array
        profile:
          type: string
        revoked_at:
          format: date-time
          type: string
        servers:
          items:
            type: string
          type: array
        token:
          type: string
        workspaces:
          items:
            type: string
          type: array
      type: object
    Tool:
      properties:
        core:
          type: boolean
        description:
          type: string
        domain:
          type: string
        input_schema:
          type: object
        name:
          type: string
        risk:
          enum:
          - read
          - write
          - destructive
          type: string
      type: object
    ToolApproval:
      properties:
        tools:
          additionalProperties:
            type: string
          type: object
      type: object
    Tunnel:
      properties:
        client_version:
          type: string
        enabled:
          type: boolean
        health:
          $ref: '#/components/schemas/Health'
        key_source:
          type: string
        max_mode:
          enum:
          - readonly
          - ask
          - auto
          - trust
          type: string
        settings:
          $ref: '#/components/schemas/TunnelSettings'
        state:
          type: string
        warning:
          type: string
      type: object
    TunnelChange:
      properties:
        binary:
          type: string
        enabled:
          type: boolean
        id:
          type: string
        key:
          type: string
        key_file:
          type: string
        max_mode:
          enum:
          - readonly
          - ask
          - auto
          - trust
          type: string
        profile:
          type: string
        version:
          type: string
      type: object
    TunnelSettings:
      properties:
        binary:
          type: string
        id:
          type: string
        key_file:
          type: string
        profile:
          type: string
        releases_url:
          type: string
        version:
          type: string
      type: object
    Uncertain:
      properties:
        can_choose:
          type: boolean
        can_undo:
          type: boolean
        client:
          type: string
        evidence:
          items:
            type: string
          type: array
        operation_id:
          type: string
        started_at:
          format: date-time
          type: string
        summary:
          type: string
        tool:
          type: string
        undo_outcome:
          type: string
      type: object
    UndoRequest:
      properties:
        client:
          type: string
        dry_run:
          type: boolean
        listed:
          additionalProperties:
            type: integer
          type: object
        operation_id:
          type: string
        paths:
          items:
            type: string
          type: array
        since:
          format: date-time
          type: string
        workspace:
          type: string
      type: object
    Undone:
      properties:
        changes:
          items:
            type: string
          type: array
        error:
          $ref: '#/components/schemas/Error'
        files:
          items:
            $ref: '#/components/schemas/ChangedFile'
          type: array
        operation_id:
          type: string
        summary:
          type: string
        undo_id:
          type: string
        warnings:
          items:
            type: string
          type: array
        while_ran:
          type: boolean
      type: object
    Workflow:
      properties:
        client:
          type: string
        created_at:
          format: date-time
          type: string
        detail:
          type: string
        error:
          $ref: '#/components/schemas/Error'
        held:
          type: boolean
        name:
          type: string
        rule_id:
          type: string
        state:
          type: string
        steps:
          items:
            $ref: '#/components/schemas/WorkflowStep'
          type: array
        steps_done:
          type: integer
        steps_total:
          type: integer
        updated_at:
          format: date-time
          type: string
        version:
          type: integer
        workflow_id:
          type: string
      type: object
    WorkflowOrder:
      properties:
        expected_version:
          type: integer
        outcome:
          enum:
          - done
          - not_done
          - undo
          type: string
        step:
          type: string
      type: object
    WorkflowStep:
      properties:
        attempts:
          type: integer
        error:
          $ref: '#/components/schemas/Error'
        job_id:
          type: string
        left:
          type: string
        name:
          type: string
        operation_id:
          type: string
        state:
          type: string
        summary:
          type: string
        tool:
          type: string
      type: object
    Workspace:
      properties:
        path:
          type: string
        read_only:
          type: boolean
      type: object
  securitySchemes:
    controlKey:
      in: header
      name: X-Control-Token
      type: apiKey
info:
  description: Every reply has an X-Request-Id. Members that are empty may be left
    out.
  title: Deskhand control API
  version: "1"
openapi: 3.1.0
paths:
  /activity:
    get:
      operationId: get_activity
      parameters:
      - in: query
        name: client
        schema:
          type: string
      - in: query
        name: tool
        schema:
          type: string
      - in: query
        name: request_id
        schema:
          type: string
      - description: ok, failed (any error), or an error's code.
        in: query
        name: status
        schema:
          type: string
      - description: Words that must all occur, in any case.
        in: query
        name: search
        schema:
          type: string
      - description: Only calls with a secret that is at least low, medium, high or
          critical.
        in: query
        name: severity
        schema:
          type: string
      - description: Only calls that have an operation.
        in: query
        name: changed
        schema:
          type: boolean
      - description: An RFC 3339 time, a date, or a time ago such as 2h.
        in: query
        name: since
        schema:
          type: string
      - description: As since.
        in: query
        name: until
        schema:
          type: string
      - description: 'Only lower ids: the next page.'
        in: query
        name: before
        schema:
          type: integer
      - description: 'Only higher ids: what is new.'
        in: query
        name: after
        schema:
          type: integer
      - in: query
        name: offset
        schema:
          type: integer
      - in: query
        name: limit
        schema:
          type: integer
      responses:
        "200":
          content:
            application/json:
              schema:
                items:
                  $ref: '#/components/schemas/Activity'
                type: array
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: Calls, newest first; 100 by default and 10,000 at most
  /activity/{id}:
    get:
      operationId: get_activity_id
      parameters:
      - in: path
        name: id
        required: true
        schema:
          type: string
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Activity'
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: One call, by its id, request id or operation id
  /activity/export:
    get:
      operationId: get_activity_export
      parameters:
      - description: jsonl, the default, or csv.
        in: query
        name: format
        schema:
          type: string
      - in: query
        name: client
        schema:
          type: string
      - in: query
        name: tool
        schema:
          type: string
      - in: query
        name: request_id
        schema:
          type: string
      - description: ok, failed (any error), or an error's code.
        in: query
        name: status
        schema:
          type: string
      - description: Words that must all occur, in any case.
        in: query
        name: search
        schema:
          type: string
      - description: Only calls with a secret that is at least low, medium, high or
          critical.
        in: query
        name: severity
        schema:
          type: string
      - description: Only calls that have an operation.
        in: query
        name: changed
        schema:
          type: boolean
      - description: An RFC 3339 time, a date, or a time ago such as 2h.
        in: query
        name: since
        schema:
          type: string
      - description: As since.
        in: query
        name: until
        schema:
          type: string
      - description: 'Only lower ids: the next page.'
        in: query
        name: before
        schema:
          type: integer
      - description: 'Only higher ids: what is new.'
        in: query
        name: after
        schema:
          type: integer
      - in: query
        name: offset
        schema:
          type: integer
      - in: query
        name: limit
        schema:
          type: integer
      responses:
        "200":
          content:
            application/jsonl:
              schema:
                type: string
            text/csv:
              schema:
                type: string
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: All the calls that match, newest first
  /activity/summary:
    get:
      operationId: get_activity_summary
      parameters:
      - in: query
        name: client
        schema:
          type: string
      - in: query
        name: tool
        schema:
          type: string
      - in: query
        name: request_id
        schema:
          type: string
      - description: ok, failed (any error), or an error's code.
        in: query
        name: status
        schema:
          type: string
      - description: Words that must all occur, in any case.
        in: query
        name: search
        schema:
          type: string
      - description: Only calls with a secret that is at least low, medium, high or
          critical.
        in: query
        name: severity
        schema:
          type: string
      - description: Only calls that have an operation.
        in: query
        name: changed
        schema:
          type: boolean
      - description: An RFC 3339 time, a date, or a time ago such as 2h.
        in: query
        name: since
        schema:
          type: string
      - description: As since.
        in: query
        name: until
        schema:
          type: string
      - description: 'Only lower ids: the next page.'
        in: query
        name: before
        schema:
          type: integer
      - description: 'Only higher ids: what is new.'
        in: query
        name: after
        schema:
          type: integer
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ActivitySummary'
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: Count calls
  /approvals:
    get:
      operationId: get_approvals
      responses:
        "200":
          content:
            application/json:
              schema:
                items:
                  $ref: '#/components/schemas/Approval'
                type: array
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: The requests that wait for the user
  /approvals/{id}:
    post:
      operationId: post_approvals_id
      parameters:
      - in: path
        name: id
        required: true
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Answer'
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Done'
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: Answer a request
  /approvals/deny:
    post:
      operationId: post_approvals_deny
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Dismissal'
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Dismissed'
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: Deny all that waits, and those clients' new requests for a minute
  /apps:
    get:
      operationId: get_apps
      parameters:
      - description: NAME=value, for a variable that says where clients keep their
          configs, such as CODEX_HOME.
        in: query
        name: env
        schema:
          items:
            type: string
          type: array
      responses:
        "200":
          content:
            application/json:
              schema:
                items:
                  $ref: '#/components/schemas/App'
                type: array
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: The AI clients that Deskhand can connect
  /apps/{id}/connection:
    delete:
      operationId: delete_apps_id_connection
      parameters:
      - in: path
        name: id
        required: true
        schema:
          type: string
      - description: NAME=value, for a variable that says where clients keep their
          configs, such as CODEX_HOME.
        in: query
        name: env
        schema:
          items:
            type: string
          type: array
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/AppChange'
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: Disconnect a client
    put:
      operationId: put_apps_id_connection
      parameters:
      - in: path
        name: id
        required: true
        schema:
          type: string
      - description: NAME=value, for a variable that says where clients keep their
          configs, such as CODEX_HOME.
        in: query
        name: env
        schema:
          items:
            type: string
          type: array
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/AppChange'
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: Connect a client
  /apps/{id}/entry:
    get:
      operationId: get_apps_id_entry
      parameters:
      - in: path
        name: id
        required: true
        schema:
          type: string
      - description: NAME=value, for a variable that says where clients keep their
          configs, such as CODEX_HOME.
        in: query
        name: env
        schema:
          items:
            type: string
          type: array
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/AppEntry'
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: What connecting would add to a client's config
  /calls:
    post:
      operationId: post_calls
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Call'
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Reply'
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: Call a tool through the gate, as the client cli
  /checks:
    get:
      operationId: get_checks
      parameters:
      - description: NAME=value, for a variable that says where clients keep their
          configs, such as CODEX_HOME.
        in: query
        name: env
        schema:
          items:
            type: string
          type: array
      responses:
        "200":
          content:
            application/json:
              schema:
                items:
                  $ref: '#/components/schemas/Check'
                type: array
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: Check the ports, the state and the clients' configs
  /client-configs:
    post:
      operationId: post_client_configs
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ClientConfig'
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ClientConfig'
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: Make a client, and an entry to paste into its config
  /deny-rules:
    delete:
      operationId: delete_deny_rules
      parameters:
      - in: query
        name: pattern
        schema:
          type: string
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Done'
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: Remove a deny rule
    get:
      operationId: get_deny_rules
      responses:
        "200":
          content:
            application/json:
              schema:
                items:
                  $ref: '#/components/schemas/DenyRule'
                type: array
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: The paths that no tool may touch
    post:
      operationId: post_deny_rules
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/DenyRule'
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Done'
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: Add a deny rule
  /events:
    get:
      operationId: get_events
      responses:
        "200":
          content:
            text/event-stream:
              schema:
                type: string
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: Events that name what to fetch again; also at /events
  /grants:
    get:
      operationId: get_grants
      responses:
        "200":
          content:
            application/json:
              schema:
                items:
                  $ref: '#/components/schemas/Grant'
                type: array
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: What the user has allowed for an hour or for always
  /grants/{id}:
    delete:
      operationId: delete_grants_id
      parameters:
      - in: path
        name: id
        required: true
        schema:
          type: string
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Done'
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: Revoke a grant
  /input/resume:
    post:
      operationId: post_input_resume
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Input'
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: Let agents send input again
  /input/stop:
    post:
      operationId: post_input_stop
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Input'
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: Stop all mouse and keyboard input from agents
  /jobs:
    get:
      operationId: get_jobs
      responses:
        "200":
          content:
            application/json:
              schema:
                items:
                  $ref: '#/components/schemas/Job'
                type: array
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: Every client's jobs, newest first
  /jobs/{id}/cancel:
    post:
      operationId: post_jobs_id_cancel
      parameters:
      - in: path
        name: id
        required: true
        schema:
          type: string
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: End a job's process tree
  /jobs/{id}/output:
    get:
      operationId: get_jobs_id_output
      parameters:
      - in: path
        name: id
        required: true
        schema:
          type: string
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/JobOutput'
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: The end of a job's output
  /jobs/cancel:
    post:
      operationId: post_jobs_cancel
      responses:
        "200":
          content:
            application/json:
              schema:
                items:
                  $ref: '#/components/schemas/Job'
                type: array
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: End every active job
  /logs:
    get:
      operationId: get_logs
      parameters:
      - description: 100 by default.
        in: query
        name: lines
        schema:
          type: integer
      responses:
        "200":
          content:
            application/json:
              schema:
                items:
                  type: string
                type: array
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: The end of the log
  /loops:
    get:
      operationId: get_loops
      responses:
        "200":
          content:
            application/json:
              schema:
                items:
                  $ref: '#/components/schemas/Loop'
                type: array
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: Every client's runs of the coding agent, newest first
  /loops/{id}:
    get:
      operationId: get_loops_id
      parameters:
      - in: path
        name: id
        required: true
        schema:
          type: string
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Loop'
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: A run with its checklist, iterations and report
  /loops/{id}/stop:
    post:
      operationId: post_loops_id_stop
      parameters:
      - in: path
        name: id
        required: true
        schema:
          type: string
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Loop'
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: End a run with its coding agent
  /memory:
    delete:
      operationId: delete_memory
      parameters:
      - in: query
        name: project
        schema:
          type: string
      - description: Only those of this section.
        in: query
        name: section
        schema:
          type: string
      - description: Only the note with this text.
        in: query
        name: text
        schema:
          type: string
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Memory'
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: Delete a project's notes
    get:
      operationId: get_memory
      responses:
        "200":
          content:
            application/json:
              schema:
                items:
                  $ref: '#/components/schemas/Memory'
                type: array
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: The notes that agents keep, by project
  /metrics:
    get:
      operationId: get_metrics
      responses:
        "200":
          content:
            text/plain:
              schema:
                type: string
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: Prometheus metrics; also at /metrics
  /mode:
    put:
      operationId: put_mode
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ModeChange'
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Status'
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: Set the mode
  /notices:
    get:
      operationId: get_notices
      responses:
        "200":
          content:
            application/json:
              schema:
                items:
                  $ref: '#/components/schemas/Notice'
                type: array
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: The older files that sandboxed commands have deleted unasked
  /notices/{id}:
    delete:
      operationId: delete_notices_id
      parameters:
      - in: path
        name: id
        required: true
        schema:
          type: string
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Done'
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: Leave a notice's files deleted
  /notices/{id}/undo:
    post:
      operationId: post_notices_id_undo
      parameters:
      - in: path
        name: id
        required: true
        schema:
          type: string
      responses:
        "200":
          content:
            application/json:
              schema:
                items:
                  $ref: '#/components/schemas/Undone'
                type: array
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: Put a notice's files back
  /operations/{id}:
    get:
      operationId: get_operations_id
      parameters:
      - in: path
        name: id
        required: true
        schema:
          type: string
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Operation'
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: The file changes of an operation
  /panel/key:
    delete:
      operationId: delete_panel_key
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Done'
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: Revoke the control key; not on the panel port
    post:
      operationId: post_panel_key
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PanelKey'
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: Replace the control key; not on the panel port
  /panel/links:
    post:
      operationId: post_panel_links
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PanelLink'
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: Make a one-time link to the web panel; not on the panel port
  /plugins:
    get:
      operationId: get_plugins
      responses:
        "200":
          content:
            application/json:
              schema:
                items:
                  $ref: '#/components/schemas/Plugin'
                type: array
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: The installed plugins, with their permissions
    post:
      operationId: post_plugins
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/PluginInstall'
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Plugin'
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: Check, copy and fingerprint a plugin
  /plugins/{name}:
    delete:
      operationId: delete_plugins_name
      parameters:
      - in: path
        name: name
        required: true
        schema:
          type: string
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Done'
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: Delete a plugin with its data
    patch:
      operationId: patch_plugins_name
      parameters:
      - in: path
        name: name
        required: true
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/PluginChange'
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Plugin'
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: Say whether a plugin may run where it cannot be confined
  /processes:
    get:
      operationId: get_processes
      responses:
        "200":
          content:
            application/json:
              schema:
                items:
                  $ref: '#/components/schemas/Process'
                type: array
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: Deskhand and the processes that it started
  /quit:
    post:
      operationId: post_quit
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Status'
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: End the program
  /recovery:
    get:
      operationId: get_recovery
      responses:
        "200":
          content:
            application/json:
              schema:
                items:
                  $ref: '#/components/schemas/Uncertain'
                type: array
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: The operations whose outcome a crash left uncertain
  /recovery/{id}:
    post:
      operationId: post_recovery_id
      parameters:
      - in: path
        name: id
        required: true
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Settlement'
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Done'
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: Settle an uncertain operation
  /restart:
    post:
      operationId: post_restart
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Status'
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: Stop, then start
  /restore:
    post:
      operationId: post_restore
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Done'
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: Start anew from the last good copy of the database
  /rules:
    get:
      operationId: get_rules
      responses:
        "200":
          content:
            application/json:
              schema:
                items:
                  $ref: '#/components/schemas/Rule'
                type: array
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: The rules that start workflows
  /rules/{id}:
    delete:
      operationId: delete_rules_id
      parameters:
      - in: path
        name: id
        required: true
        schema:
          type: string
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Done'
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: Delete a rule, and cancel its workflow
    patch:
      operationId: patch_rules_id
      parameters:
      - in: path
        name: id
        required: true
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/RuleChange'
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Rule'
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: Turn a rule on or off
  /server-imports:
    post:
      operationId: post_server_imports
      parameters:
      - description: NAME=value, for a variable that says where clients keep their
          configs, such as CODEX_HOME.
        in: query
        name: env
        schema:
          items:
            type: string
          type: array
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ServerImport'
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                items:
                  $ref: '#/components/schemas/ImportedServer'
                type: array
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: Add the servers in an AI client's config
  /server-tools:
    get:
      operationId: get_server_tools
      parameters:
      - description: A few words.
        in: query
        name: q
        schema:
          type: string
      responses:
        "200":
          content:
            application/json:
              schema:
                items:
                  $ref: '#/components/schemas/ServerTool'
                type: array
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: Search the approved tools of all servers
  /servers:
    get:
      operationId: get_servers
      responses:
        "200":
          content:
            application/json:
              schema:
                items:
                  $ref: '#/components/schemas/Server'
                type: array
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: The upstream servers and plugins
    post:
      operationId: post_servers
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ServerEntry'
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Server'
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: Add a server and start it, in quarantine; its secrets go to the keyring
  /servers/{name}:
    delete:
      operationId: delete_servers_name
      parameters:
      - in: path
        name: name
        required: true
        schema:
          type: string
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Done'
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: Remove a server, with its approvals, secrets and log
    get:
      operationId: get_servers_name
      parameters:
      - in: path
        name: name
        required: true
        schema:
          type: string
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Server'
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: One server
  /servers/{name}/approve:
    post:
      operationId: post_servers_name_approve
      parameters:
      - in: path
        name: name
        required: true
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ToolApproval'
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Server'
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: Approve tools, each by its name and the SHA-256 that was shown
  /servers/{name}/diffs:
    get:
      operationId: get_servers_name_diffs
      parameters:
      - in: path
        name: name
        required: true
        schema:
          type: string
      responses:
        "200":
          content:
            application/json:
              schema:
                items:
                  $ref: '#/components/schemas/ServerTool'
                type: array
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: The tools that are held back, with how they differ from what was approved
  /servers/{name}/disable:
    post:
      operationId: post_servers_name_disable
      parameters:
      - in: path
        name: name
        required: true
        schema:
          type: string
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Server'
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: End a server and hide its tools
  /servers/{name}/enable:
    post:
      operationId: post_servers_name_enable
      parameters:
      - in: path
        name: name
        required: true
        schema:
          type: string
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Server'
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: Let a server run
  /servers/{name}/login:
    delete:
      operationId: delete_servers_name_login
      parameters:
      - in: path
        name: name
        required: true
        schema:
          type: string
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Server'
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: Forget the login
    get:
      operationId: get_servers_name_login
      parameters:
      - in: path
        name: name
        required: true
        schema:
          type: string
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Server'
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: Wait for the login to end
    post:
      operationId: post_servers_name_login
      parameters:
      - in: path
        name: name
        required: true
        schema:
          type: string
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ServerLogin'
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: Begin an OAuth login, and give the page to open
  /servers/{name}/logs:
    get:
      operationId: get_servers_name_logs
      parameters:
      - in: path
        name: name
        required: true
        schema:
          type: string
      - description: 100 by default.
        in: query
        name: lines
        schema:
          type: integer
      responses:
        "200":
          content:
            application/json:
              schema:
                items:
                  type: string
                type: array
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: The end of a server's log
  /servers/{name}/quarantine:
    post:
      operationId: post_servers_name_quarantine
      parameters:
      - in: path
        name: name
        required: true
        schema:
          type: string
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Server'
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: Take back all of a server's approvals
  /servers/{name}/restart:
    post:
      operationId: post_servers_name_restart
      parameters:
      - in: path
        name: name
        required: true
        schema:
          type: string
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Server'
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: Connect afresh
  /servers/{name}/tools:
    get:
      operationId: get_servers_name_tools
      parameters:
      - in: path
        name: name
        required: true
        schema:
          type: string
      - description: Ask the server first.
        in: query
        name: refresh
        schema:
          type: boolean
      responses:
        "200":
          content:
            application/json:
              schema:
                items:
                  $ref: '#/components/schemas/ServerTool'
                type: array
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: A server's tools, approved or not
  /settings:
    get:
      operationId: get_settings
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Settings'
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: The settings in force
    patch:
      operationId: patch_settings
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/SettingsChange'
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Settings'
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: Change settings
  /show:
    post:
      operationId: post_show
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Status'
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: Raise the window
  /start:
    post:
      operationId: post_start
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Status'
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: Open the MCP port
  /status:
    get:
      operationId: get_status
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Status'
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: The server at a glance
  /stop:
    post:
      operationId: post_stop
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Status'
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: Deny what waits, cancel running calls and close the MCP port
  /tasks:
    get:
      operationId: get_tasks
      parameters:
      - description: Only this client's.
        in: query
        name: client
        schema:
          type: string
      - description: How many to skip.
        in: query
        name: offset
        schema:
          type: integer
      - description: 50 by default.
        in: query
        name: limit
        schema:
          type: integer
      responses:
        "200":
          content:
            application/json:
              schema:
                items:
                  $ref: '#/components/schemas/Task'
                type: array
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: The tasks, the one that changed something last first
  /tasks/{id}:
    get:
      operationId: get_tasks_id
      parameters:
      - in: path
        name: id
        required: true
        schema:
          type: string
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/TaskReview'
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: All that a task did
  /tasks/{id}/diff:
    get:
      operationId: get_tasks_id_diff
      parameters:
      - in: path
        name: id
        required: true
        schema:
          type: string
      - description: Only the changes within this absolute path.
        in: query
        name: path
        schema:
          items:
            type: string
          type: array
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Diff'
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: A task's net change, for people to read
  /tasks/{id}/patch:
    get:
      operationId: get_tasks_id_patch
      parameters:
      - in: path
        name: id
        required: true
        schema:
          type: string
      - description: Only the changes within this absolute path.
        in: query
        name: path
        schema:
          items:
            type: string
          type: array
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Patch'
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: A task's net change, as git apply takes it
  /tasks/{id}/rewind:
    post:
      operationId: post_tasks_id_rewind
      parameters:
      - in: path
        name: id
        required: true
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/RewindRequest'
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Rewind'
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: Take a task back, or only plan that
  /tokens:
    get:
      operationId: get_tokens
      responses:
        "200":
          content:
            application/json:
              schema:
                items:
                  $ref: '#/components/schemas/Token'
                type: array
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: The clients
    post:
      operationId: post_tokens
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Token'
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Token'
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: Make a client; its token is in this reply only
  /tokens/{name}:
    delete:
      operationId: delete_tokens_name
      parameters:
      - in: path
        name: name
        required: true
        schema:
          type: string
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Token'
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: Revoke a client's token and grants
    get:
      operationId: get_tokens_name
      parameters:
      - in: path
        name: name
        required: true
        schema:
          type: string
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Token'
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: One client
  /tokens/{name}/bridge:
    post:
      operationId: post_tokens_name_bridge
      parameters:
      - in: path
        name: name
        required: true
        schema:
          type: string
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Token'
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: A token for the stdio bridge, which lasts while the program does
  /tokens/{name}/regenerate:
    post:
      operationId: post_tokens_name_regenerate
      parameters:
      - in: path
        name: name
        required: true
        schema:
          type: string
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Token'
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: Give a client a new token
  /tools:
    get:
      operationId: get_tools
      responses:
        "200":
          content:
            application/json:
              schema:
                items:
                  $ref: '#/components/schemas/Tool'
                type: array
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: The whole catalog of tools
  /tunnel:
    get:
      operationId: get_tunnel
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Tunnel'
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: 'The ChatGPT tunnel: its settings, and whether it is ready'
    patch:
      operationId: patch_tunnel
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/TunnelChange'
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Tunnel'
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: Turn the tunnel on or off, or change its settings, key or highest mode
  /tunnel/logs:
    get:
      operationId: get_tunnel_logs
      parameters:
      - description: 100 by default.
        in: query
        name: lines
        schema:
          type: integer
      responses:
        "200":
          content:
            application/json:
              schema:
                items:
                  type: string
                type: array
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: The end of the tunnel client's log
  /tunnel/update:
    post:
      operationId: post_tunnel_update
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Tunnel'
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: Download and check the tunnel client now
  /undo:
    post:
      operationId: post_undo
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/UndoRequest'
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                items:
                  $ref: '#/components/schemas/Undone'
                type: array
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: Take changes back
  /workflows:
    get:
      operationId: get_workflows
      responses:
        "200":
          content:
            application/json:
              schema:
                items:
                  $ref: '#/components/schemas/Workflow'
                type: array
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: Every client's workflows, newest first
  /workflows/{id}:
    get:
      operationId: get_workflows_id
      parameters:
      - in: path
        name: id
        required: true
        schema:
          type: string
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Workflow'
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: A workflow with its steps
  /workflows/{id}/cancel:
    post:
      operationId: post_workflows_id_cancel
      parameters:
      - in: path
        name: id
        required: true
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/WorkflowOrder'
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Workflow'
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: End a workflow and its running commands
  /workflows/{id}/execute:
    post:
      operationId: post_workflows_id_execute
      parameters:
      - in: path
        name: id
        required: true
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/WorkflowOrder'
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Workflow'
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: Let a held, paused or failed workflow go on
  /workflows/{id}/pause:
    post:
      operationId: post_workflows_id_pause
      parameters:
      - in: path
        name: id
        required: true
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/WorkflowOrder'
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Workflow'
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: Pause a workflow once its running steps have ended
  /workflows/{id}/reconcile:
    post:
      operationId: post_workflows_id_reconcile
      parameters:
      - in: path
        name: id
        required: true
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/WorkflowOrder'
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Workflow'
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: Settle a workflow's uncertain step
  /workflows/{id}/rollback:
    post:
      operationId: post_workflows_id_rollback
      parameters:
      - in: path
        name: id
        required: true
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/WorkflowOrder'
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Workflow'
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: Take a workflow's steps back, the latest first
  /workspaces:
    delete:
      operationId: delete_workspaces
      parameters:
      - in: query
        name: path
        schema:
          type: string
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Done'
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: Close a folder
    get:
      operationId: get_workspaces
      responses:
        "200":
          content:
            application/json:
              schema:
                items:
                  $ref: '#/components/schemas/Workspace'
                type: array
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: The folders that are open to agents
    post:
      operationId: post_workspaces
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Workspace'
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Workspace'
          description: Done.
        default:
          $ref: '#/components/responses/Failure'
      summary: Open a folder
security:
- controlKey: []
servers:
- url: http://127.0.0.1:8766/api/v1
